import products from "../products.json";

const PAGE_SIZE = 24;

export async function getProducts(page) {
  return {
    products: products.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map(({ description, ...card }) => card),
    pageCount: Math.ceil(products.length / PAGE_SIZE),
  };
}

export const getProduct = async (slug) => products.find((product) => product.slug === slug);
export const getBestSellers = async () => [0, 30, 60].map((place) => products[place]);
