<script setup>
const route = useRoute();
const page = computed(() => Number(route.query.page ?? 1));
const { data } = await useFetch("/api/products", { query: { page } });
</script>

<template>
  <main>
    <h1>All products</h1>
    <ProductGrid :products="data.items" />
    <nav class="pagination">
      <NuxtLink v-if="page > 1" :to="{ query: { page: page - 1 } }">Previous</NuxtLink>
      <NuxtLink v-if="page < data.pageCount" :to="{ query: { page: page + 1 } }">Next</NuxtLink>
    </nav>
  </main>
</template>
