// Opens `machline report` in headless Chromium. MACHLINE names the binary, and CHROMIUM the browser if it is not on PATH.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const folder = mkdtempSync(join(tmpdir(), "machline-"));
const binary = resolve(process.env.MACHLINE ?? "../../target/debug/machline");
const machline = (...words) => execFileSync(binary, words, { cwd: folder, stdio: "pipe" });
const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking", "--disable-quic"] });
after(() => browser.close().finally(() => rmSync(folder, { recursive: true })));
machline("demo", "--write", "aws");

/** Runs `check` on the report of `input`. The page must log nothing and fetch nothing. */
async function inReport(input, check) {
  machline("report", input, "--output", "report.html");
  const [page, address, complaints] = [await browser.newPage(), pathToFileURL(join(folder, "report.html")).href, []];
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("request", (request) => request.url().startsWith(address) || complaints.push(request.url()));
  await page.goto(address);
  await check(page);
  assert.deepEqual(complaints, []);
}

const column = (page, number) => page.locator(`.entry > :nth-child(${number})`).allTextContents();

test("the timeline filters by source, machine and text", () => inReport("aws", async (page) => {
  await page.uncheck("#key");
  await page.selectOption("#source", "cloud");
  assert.equal((await column(page, 2)).filter((source) => source.startsWith("cloud")).length, 5);
  await page.fill("#text", "VCPU");
  const [name, ...others] = await column(page, 3);
  assert.deepEqual(others, []);
  await page.fill("#text", "");
  await page.selectOption("#source", "");
  await page.selectOption("#machine", { label: name });
  assert.deepEqual(new Set(await column(page, 3)), new Set([name]));
}));

test("a finding leads to its evidence, and the address leads back there", () => inReport("aws", async (page) => {
  await page.locator(".finding.error .evidence", { hasText: "going into phase" }).click();
  for (const reloaded of [false, true]) {
    if (reloaded) await page.reload();
    const target = page.locator(".entry.target");
    assert.match(await target.textContent(), /going into phase "Failed".*current\.log:\d+/);
    const { y } = await target.boundingBox();
    assert.ok(y > 0 && y < page.viewportSize().height);
  }
}));

test("a lane's name leads to that machine", () => inReport("aws", async (page) => {
  await page.locator(".lane a", { hasText: "master-1" }).click();
  await page.waitForFunction(() => document.getElementById("machine").value.endsWith("master-1"));
  assert.deepEqual(new Set(await column(page, 3)), new Set(["master-1"]));
}));

test("it follows the system's colours", () => inReport("aws", async (page) => {
  const paper = async (colorScheme) => {
    await page.emulateMedia({ colorScheme });
    return page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  };
  assert.deepEqual([await paper("light"), await paper("dark")], ["rgb(255, 255, 255)", "rgb(20, 23, 28)"]);
}));

test("markup in a log stays text", () => {
  const markup = "</script><img src=x onerror=console.log(1)><!--";
  writeFileSync(join(folder, "a.log"), `2031-03-04T10:00:00Z demo-worker-1: failed to create machine: Quota exceeded ${markup}\n`);
  return inReport("a.log", async (page) => {
    assert.equal(await page.locator("img").count(), 0);
    assert.ok((await page.locator(".finding").first().textContent()).includes(markup));
  });
});
