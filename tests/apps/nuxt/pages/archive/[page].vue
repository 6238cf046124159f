<script setup>
const page = Number(useRoute().params.page);
const { data } = await useAsyncData(`archive-${page}`, () => $fetch("/api/products", { query: { page } }));
</script>

<template>
  <main>
    <h1>Archive</h1>
    <ProductGrid :products="data.items" />
    <nav class="pagination">
      <NuxtLink v-if="page < data.pageCount" :to="`/archive/${page + 1}`">Next</NuxtLink>
    </nav>
  </main>
</template>
