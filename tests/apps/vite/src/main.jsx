import { useVirtualizer } from "@tanstack/react-virtual";
import { useEffect, useRef, useState } from "react";
import { createRoot } from "react-dom/client";
import { fetchCategories, fetchProducts } from "./api.js";

const money = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });

function ProductList() {
  const [{ products, next }, setList] = useState({ products: [], next: undefined });
  const scroller = useRef(null);
  const virtualizer = useVirtualizer({
    count: products.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => 64,
    overscan: 3,
  });
  const rows = virtualizer.getVirtualItems();
  const wantsMore = next !== null && (rows.at(-1)?.index ?? -1) >= products.length - 1;

  useEffect(() => {
    if (!wantsMore) return;
    fetchProducts(next).then(([more, after]) => setList({ products: [...products, ...more], next: after }));
  }, [wantsMore, next]);

  return (
    <div ref={scroller} className="scroller" style={{ height: 480, overflow: "auto" }}>
      <ul className="products" style={{ height: virtualizer.getTotalSize(), position: "relative", margin: 0 }}>
        {rows.map(({ key, index, size, start }) => (
          <li
            key={key}
            className="product"
            data-index={index}
            style={{ position: "absolute", top: 0, height: size, transform: `translateY(${start}px)` }}
          >
            <a className="name" href={`/products/${products[index].slug}`}>{products[index].name}</a>{" "}
            <span className="brand">{products[index].brand.name}</span>{" "}
            <span className="price">{money.format(products[index].priceCents / 100)}</span>
          </li>
        ))}
      </ul>
    </div>
  );
}

function App() {
  const [categories, setCategories] = useState([]);
  useEffect(() => void fetchCategories().then(setCategories), []);
  return (
    <>
      <nav>{categories.map(({ id, name }) => <span key={id}>{name} </span>)}</nav>
      <main>
        <h1>All products</h1>
        <ProductList />
      </main>
    </>
  );
}

createRoot(document.getElementById("root")).render(<App />);
