<script setup>
const { slug } = useRoute().params;
const { data: product } = await useAsyncData(`product-${slug}`, () => $fetch(`/api/products/${slug}`));
</script>

<template>
  <main>
    <h1>{{ product.name }}</h1>
    <p class="description">{{ product.description }}</p>
    <button :disabled="!product.stock">Add to cart</button>
  </main>
</template>
