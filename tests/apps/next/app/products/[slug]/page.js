import { notFound } from "next/navigation";
import { AddToCart } from "../../../components/cards";
import { getProduct } from "../../../lib/shop";

export default async function Product({ params }) {
  const product = await getProduct((await params).slug);
  if (!product) notFound();
  return (
    <article>
      <h1>{product.name}</h1>
      <p className="prose">{product.description}</p>
      <AddToCart sku={product.sku} stock={product.stock} />
    </article>
  );
}
