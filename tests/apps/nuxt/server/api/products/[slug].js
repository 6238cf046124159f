import products from "../../../products.json";

export default defineEventHandler((event) => {
  const product = products.find(({ slug }) => slug === getRouterParam(event, "slug"));
  if (!product) throw createError({ statusCode: 404 });
  return product;
});
