// Opens `machline report` in headless Chromium. MACHLINE names the binary, and CHROMIUM the browser if it is not on PATH.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const folder = mkdtempSync(join(tmpdir(), "machline-"));
const binary = resolve(process.env.MACHLINE ?? "../../target/debug/machline");
export const machline = (...words) => execFileSync(binary, words, { cwd: folder, stdio: "pipe" });
const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking", "--disable-quic"] });
after(() => browser.close().finally(() => rmSync(folder, { recursive: true })));
machline("demo", "--write", "aws");

/** Runs `check` on the page that `report` makes of `words`. It must log nothing and fetch nothing. */
export async function inReport(words, check, options = {}) {
  machline("report", ...words.split(" "), "--output", "report.html");
  const [page, address, complaints] = [await browser.newPage(options), pathToFileURL(join(folder, "report.html")).href, []];
  page.setDefaultTimeout(20_000);
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("request", (request) => request.url().startsWith(address) || complaints.push(request.url()));
  await page.goto(address);
  await check(page, address);
  await page.close();
  assert.deepEqual(complaints, []);
}

export const column = (page, number) => page.locator(`.entry > :nth-child(${number})`).allTextContents();
export const write = (name, text) => writeFileSync(join(folder, name), text);

/** A controller's line, so many seconds after ten o'clock. */
export function logLine(second, message) {
  const time = new Date(Date.UTC(2031, 2, 4, 10, 0, second)).toISOString();
  return `${time} I0304 ${time.slice(11, 19)}.000000 1 controller.go:1] ${message}\n`;
}

/** Whether nothing covers the element, and no box has scrolled it away. */
export const isInSight = (locator) => locator.evaluate((element) => {
  const box = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(box.left + Math.min(box.width / 2, 20), box.top + box.height / 2));
});

// A made-up log of 180 machines. The last of them fails.
const crowd = [];
for (let pass = 0; pass < 10; pass++) {
  for (let number = 0; number < 180; number++) {
    const words = pass ? `pass ${pass} found nothing to do` : "reconciling machine triggers idempotent create";
    crowd.push(logLine(pass * 180 + number, `demo-worker-${number}: ${words}`));
  }
  if (pass === 5) crowd.push(logLine(pass * 180 + 179, "demo-worker-179: failed to create machine: Quota exceeded for cores"));
}
write("crowd.log", crowd.join(""));
