import { Suspense } from "react";
import { Carousel, ProductGrid } from "../../components/cards";
import { Pager } from "../../components/pager";
import { getBestSellers, getProducts } from "../../lib/shop";

async function Results({ page }) {
  await new Promise((resolve) => setTimeout(resolve, 50));
  const { products, pageCount } = await getProducts(page);
  return (
    <>
      <ProductGrid products={products} />
      <Pager page={page} pageCount={pageCount} />
    </>
  );
}

export default async function Streamed({ searchParams }) {
  return (
    <>
      <Carousel products={await getBestSellers()} />
      <h1>All products</h1>
      <Suspense fallback={<p>Loading…</p>}>
        <Results page={Number((await searchParams).page ?? 1)} />
      </Suspense>
    </>
  );
}
