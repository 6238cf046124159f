// Serves the built app and its API.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const products = JSON.parse(readFileSync("products.json"));
const cursor = (place) => btoa(`product:${place}`);

const api = {
  "/api/categories": () => [...new Set(products.map((each) => each.category))].map((name, id) => ({ id, name })),
  "/api/products": (query) => {
    const offset = Number(query.get("offset") ?? 0);
    return { items: products.slice(offset, offset + Number(query.get("limit") ?? 25)), total: products.length };
  },
  "/api/catalogue": (query) => {
    const page = Number(query.get("page") ?? 1);
    const meta = { page, lastPage: Math.ceil(products.length / 25) };
    return { data: products.slice((page - 1) * 25, page * 25), meta };
  },
  "/api/search": async (_, request) => {
    if (request.headers["x-storefront"] !== "web") throw new Error("Unknown storefront");
    const { first, after } = await json(request);
    const start = after ? Number(atob(after).split(":")[1]) : 0;
    const edges = products.slice(start, start + first).map((node) => ({ node }));
    const end = start + edges.length;
    return { search: { edges, pageInfo: { hasNextPage: end < products.length, endCursor: cursor(end) } } };
  },
};

createServer(async (request, response) => {
  const { pathname, searchParams } = new URL(request.url, "http://localhost");
  const send = (status, type, body) => response.writeHead(status, { "Content-Type": type }).end(body);
  try {
    if (api[pathname]) send(200, "application/json", JSON.stringify(await api[pathname](searchParams, request)));
    else if (pathname.startsWith("/assets/")) send(200, "text/javascript", readFileSync(`dist${pathname}`));
    else send(200, "text/html; charset=utf-8", readFileSync("dist/index.html"));
  } catch (error) {
    send(400, "application/json", JSON.stringify({ error: error.message }));
  }
}).listen(process.env.PORT, process.env.HOST);
