// Renders docs/ as the site's guide: plain HTML with the calculator's look.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import MarkdownIt from "markdown-it";
import anchor from "markdown-it-anchor";

/** @type {(heading: string) => string} The same anchors as on GitHub, where the pages are read too. */
const slugify = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\w\- ]/g, "")
    .replaceAll(" ", "-");

const markdown = new MarkdownIt({ html: true }).use(anchor, { slugify, tabIndex: false });

/** @type {(name: string) => string} */
const htmlName = (name) => name.replace(/^README\.md/, "index.md").replace(/\.md(?=#|$)/, ".html");

markdown.normalizeLink = (url) => (url.includes("://") ? url : htmlName(url));

/**
 * @param {string} source
 * @param {string} shell the calculator's page, whose head, header and footer every page shares
 * @returns {string}
 */
function render(source, shell) {
  const title = markdown.utils.escapeHtml(source.match(/^# (.*)/m)?.[1] ?? "Guide");
  // What scrolls sideways must be reachable by keyboard, and the policy allows no inline style.
  const article = markdown
    .render(source)
    .replaceAll("<pre>", '<pre tabindex="0">')
    .replaceAll("<table>", '<div class="scroll" tabindex="0"><table>')
    .replaceAll("</table>", "</table></div>")
    .replace(/ style="text-align:(\w+)"/g, ' class="$1"');
  return shell
    .replace(/<script.*?<\/script>|<link rel="(module)?preload".*?>/gs, "")
    .replace(/<link rel="stylesheet" href="\.\/(?!base-).*?>/gs, "")
    .replace(/<p id="crash".*?<\/p>/s, "")
    .replace(/(href|src)="(?!https?:)(\.\/)?/g, '$1="../')
    .replace(/<title>.*<\/title>/, () => `<title>${title} · Headroom</title>`)
    .replace(/<main>.*<\/main>/s, () => `<main class="guide">\n${article}</main>`);
}

/**
 * @param {string} docs
 * @param {string} folder
 * @param {string} shell
 * @returns {void}
 */
export function writeGuide(docs, folder, shell) {
  for (const name of readdirSync(docs).filter((file) => file.endsWith(".md"))) {
    writeFileSync(join(folder, htmlName(name)), render(readFileSync(join(docs, name), "utf8"), shell));
  }
}
