export default defineNuxtConfig({
  compatibilityDate: "2025-07-15",
  telemetry: false,
  devtools: { enabled: false },
  sourcemap: false,
  app: { head: { title: "Hearth Supply" } },
  nitro: { prerender: { routes: [1, 2, 3, 4, 5].map((page) => `/archive/${page}`) } },
});
