// Three ways to ask for the products after a place. Each gives the products and the next place, or null at the end.

async function json(url, options) {
  const response = await fetch(url, options);
  if (!response.ok) throw new Error(`${url}: ${response.status}`);
  return response.json();
}

async function byOffset(offset = 0) {
  const { items, total } = await json(`/api/products?offset=${offset}&limit=25`);
  return [items, offset + items.length < total ? offset + items.length : null];
}

async function byPage(page = 1) {
  const { data, meta } = await json(`/api/catalogue?page=${page}`);
  return [data, page < meta.lastPage ? page + 1 : null];
}

async function byCursor(after = null) {
  const { search } = await json("/api/search", {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-Storefront": "web" },
    body: JSON.stringify({ first: 25, after }),
  });
  return [search.edges.map((edge) => edge.node), search.pageInfo.hasNextPage ? search.pageInfo.endCursor : null];
}

export const fetchProducts = { "/catalogue": byPage, "/search": byCursor }[location.pathname] ?? byOffset;
export const fetchCategories = () => json("/api/categories");
