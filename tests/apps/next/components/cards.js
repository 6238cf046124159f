"use client";

import Link from "next/link";
import { useState } from "react";

const money = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });

export function ProductGrid({ products }) {
  const [shown, setShown] = useState(8);
  return (
    <section>
      <ul className="grid grid-cols-4 gap-4">
        {products.slice(0, shown).map((product) => (
          <li key={product.id} className="rounded border p-4">
            <Link href={`/products/${product.slug}`} prefetch={false}>
              <h2 className="font-bold">{product.name}</h2>
            </Link>
            <p className="text-lg">{money.format(product.priceCents / 100)}</p>
          </li>
        ))}
      </ul>
      {shown < products.length && <button onClick={() => setShown(shown + 8)}>Show more</button>}
    </section>
  );
}

export function Carousel({ products }) {
  const [place, setPlace] = useState(1);
  return <aside onClick={() => setPlace((place + 1) % products.length)}>Best seller: {products[place].name}</aside>;
}

export function AddToCart({ sku, stock }) {
  const [count, setCount] = useState(0);
  return <button disabled={count >= stock} onClick={() => setCount(count + 1)} value={sku}>Add to cart</button>;
}
