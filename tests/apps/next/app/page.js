import { ProductGrid } from "../components/cards";
import { Pager } from "../components/pager";
import { getProducts } from "../lib/shop";

export default async function Home({ searchParams }) {
  const page = Number((await searchParams).page ?? 1);
  const { products, pageCount } = await getProducts(page);
  return (
    <>
      <h1>All products</h1>
      <ProductGrid products={products} />
      <Pager page={page} pageCount={pageCount} />
    </>
  );
}
