import products from "../../../products.json";

export default defineEventHandler((event) => {
  const page = Number(getQuery(event).page ?? 1);
  const items = products
    .slice((page - 1) * 24, page * 24)
    .map(({ description, priceCents, ...card }) => ({ ...card, price: priceCents / 100 }));
  return { items, page, pageCount: Math.ceil(products.length / 24) };
});
