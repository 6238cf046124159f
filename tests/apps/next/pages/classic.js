import { ProductGrid } from "../components/cards";
import { Pager } from "../components/pager";
import { getProducts } from "../lib/shop";

export async function getServerSideProps({ query }) {
  const page = Number(query.page ?? 1);
  return { props: { page, ...(await getProducts(page)) } };
}

export default function Classic({ products, page, pageCount }) {
  return (
    <main>
      <h1>All products</h1>
      <ProductGrid products={products} />
      <Pager page={page} pageCount={pageCount} />
    </main>
  );
}
