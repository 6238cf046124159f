<script setup>
defineProps({ products: Array });
const shown = ref(12);
const money = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });
</script>

<template>
  <div class="product-grid">
    <article v-for="product in products.slice(0, shown)" :key="product.id" class="product-card">
      <NuxtLink :to="`/products/${product.slug}`" class="product-card__name">{{ product.name }}</NuxtLink>
      <span class="product-card__price">{{ money.format(product.price) }}</span>
    </article>
  </div>
  <button v-if="shown < products.length" @click="shown += 12">Show more</button>
</template>
