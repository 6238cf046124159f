// Writes the bundle, and the licence of each package in it, into the Python package.

import { build } from "esbuild";
import { readFileSync, writeFileSync } from "node:fs";

const VENDOR = "../wiccap_scrapy/wizard/static/vendor";

const { metafile } = await build({
  entryPoints: ["entry.js"],
  outfile: `${VENDOR}/codemirror.js`,
  banner: { js: "// CodeMirror 6, bundled by codemirror/build.js. Its licences are in codemirror-licenses.txt." },
  bundle: true,
  format: "esm",
  minify: true,
  metafile: true,
});

const folders = new Set(Object.keys(metafile.inputs).flatMap((path) => path.match(/.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
const notices = [...folders].sort().map((folder) => {
  const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  return `${name} ${version}\n\n${readFileSync(`${folder}/LICENSE`, "utf8").trim()}\n`;
});
writeFileSync(`${VENDOR}/codemirror-licenses.txt`, notices.join(`\n${"-".repeat(79)}\n\n`));
