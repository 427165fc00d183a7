// The page, as a colleague uses it.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";
import { column, inReport, isInSight, logLine, machline, write } from "./support.js";

const shown = (page, selector) => page.locator(`${selector}:visible`).allTextContents();
const topOf = async (locator) => Math.round((await locator.boundingBox()).y);
const focused = (page) => page.evaluate(() => document.activeElement.textContent);

test("the timeline filters by source, machine and text", () => inReport("aws", async (page) => {
  await page.uncheck("#key");
  await page.selectOption("#source", "cloud");
  assert.equal((await column(page, 2)).filter((source) => source.startsWith("cloud")).length, 5);
  await page.fill("#text", "VCPU");
  const [name, ...others] = await column(page, 3);
  assert.deepEqual(others, []);
  await page.fill("#text", "");
  await page.selectOption("#source", "");
  await page.fill("#machine", name);
  assert.deepEqual(new Set(await column(page, 3)), new Set([name]));
}));

test("a finding leads to its evidence, and the address leads back there", () => inReport("aws", async (page) => {
  await page.locator(".finding.error .evidence a", { hasText: "going into phase" }).click();
  for (const reloaded of [false, true]) {
    if (reloaded) await page.reload();
    const target = page.locator(".entry.target");
    assert.match(await target.textContent(), /going into phase "Failed".*current\.log:\d+/);
    assert.ok(await isInSight(target));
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
  const markup = "</script><img src=x onerror=console.log(1)><!--DATA--><!--";
  write("a.log", `2031-03-04T10:00:00Z demo-worker-1: failed to create machine: Quota exceeded ${markup}\n`);
  return inReport("a.log", async (page) => {
    assert.equal(await page.locator("img").count(), 0);
    assert.ok((await page.locator(".finding").first().textContent()).includes(markup));
  });
});

test("what is excluded is nowhere in the page, which says that it is narrowed", async () => {
  await inReport("aws", async (page) => {
    assert.match(await page.content(), /would pass the vCPU limit/);
    assert.equal(await page.locator("#narrowed").count(), 0);
  });
  await inReport("aws --exclude vCPU", async (page) => {
    assert.doesNotMatch(await page.content(), /would pass|vCPU/);
    assert.match(await page.textContent("#narrowed"), /narrowed.*1 excluded pattern/);
    assert.match(await page.textContent(".finding.error"), /create-failed.*filters leave out/s);
  });
  await inReport("aws --source cloud", async (page) => {
    assert.deepEqual(new Set((await column(page, 2)).map((source) => source.split(" ")[0])), new Set(["cloud"]));
  });
  await inReport("aws -m master-1", async (page) => {
    assert.match(await page.textContent("#headline"), /The whole cluster.*1 failed/);
    assert.match(await page.textContent("#findings"), /Nothing was found within these filters. This page leaves out \d+ findings/);
  });
});

test("one search finds a machine by any part of any identity, and narrows everything", () => inReport("aws", async (page) => {
  const { machines } = JSON.parse(machline("machines", "aws", "--format", "json"));
  const machine = machines.find(({ name }) => name.includes("worker-b"));
  const short = machine.name.slice(machine.name.indexOf("worker"));
  const node = machine.node.split(".")[0].slice(3);
  for (const typed of [short.slice(-4).toUpperCase(), node, machine.addresses[0], machine.instance.slice(6, 14), `aws:///zone/${machine.instance}`, machine.csrs[0].slice(4)]) {
    await page.fill("#machine", typed);
    assert.deepEqual(await shown(page, ".lane a"), [short], typed);
    assert.deepEqual(await shown(page, "#stages tbody th"), [short]);
    const names = await column(page, 3);
    assert.ok(names.filter((name) => name.includes(short)).length > 8 && names.every((name) => !name.includes("master")));
  }
}));

test("among 180 machines the headings and the names stay in view", () => inReport("crowd.log", async (page) => {
  assert.equal(await page.locator(".lane a").count(), 180);
  await page.locator("#lanes").evaluate((box) => { box.scrollIntoView(); box.scrollTop = 3000; });
  assert.ok(await isInSight(page.locator(".lane.axis .name")));
  await page.setViewportSize({ width: 240, height: 800 });
  await page.locator("#stages").evaluate(({ parentElement: box }) => { box.scrollIntoView(); box.scrollTo(1000, 10_000); });
  assert.ok(await page.locator("#stages").evaluate(({ parentElement: box }) => box.scrollLeft > 0 && box.scrollTop > 0));
  assert.ok(await isInSight(page.locator("#stages thead th").last()));
  assert.ok(await isInSight(page.locator("#stages tbody th").last()));
  assert.ok(await isInSight(page.locator("#machine")));
}));

test("the chart and the table agree on every stage, and a stalled machine shows its wait", async () => {
  machline("demo", "silent-after-ignition", "--write", "stalled");
  for (const input of ["aws", "stalled"]) {
    await inReport(input, async (page) => {
      const titles = await shown(page, "#stages thead th");
      assert.deepEqual(titles.slice(2).filter(Boolean), (await shown(page, "#meanings dt")).slice(0, -1));
      let compared = 0;
      for (const [index, row] of (await page.locator("#stages tbody tr").all()).entries()) {
        const cells = await row.locator("th, td").allTextContents();
        const segments = await page.locator(".lane:has(a)").nth(index).locator(".segment").evaluateAll((all) => all.map(({ title }) => title.split(" ")));
        for (const [stage, took] of segments.filter(([stage]) => titles.includes(stage))) {
          assert.equal(cells[titles.indexOf(stage)].replace(/^[~>]/, ""), took, `${cells[0]} ${stage}`);
          compared++;
        }
      }
      assert.ok(compared > 5);
      if (input === "stalled") assert.match(await page.locator("#stages tr", { hasText: "stalled" }).first().textContent(), />\d+m/);
    });
  }
});

test("failure is red, and only progress is green", () => inReport("aws", async (page) => {
  const colour = (label) => page.locator(".milestone", { hasText: label }).first().evaluate((element) => getComputedStyle(element).color.match(/\d+/g).map(Number));
  const [failed, ready] = [await colour("Machine failed"), await colour("Node Ready")];
  assert.ok(failed[0] > 2 * failed[1] && ready[1] > 2 * ready[0]);
}));

test("every view reopens from its address", () => inReport("crowd.log", async (page) => {
  const picture = async () => [await shown(page, ".lane a"), await page.textContent("#count"), await page.isChecked("#key"), await column(page, 1)];
  for (const act of [() => page.uncheck("#key"), () => page.click("#later"), () => page.fill("#machine", "worker-17"), () => page.fill("#text", "pass 3")]) {
    const earlier = await picture();
    await act();
    const before = await picture();
    assert.notDeepEqual(before, earlier);
    await page.reload();
    assert.deepEqual(await picture(), before);
  }
}));

test("an address that names what the page lacks says so", () => inReport("aws", async (page, address) => {
  for (const [fields, words] of [["machine=worker-z", /No machine.*worker-z/], ["entry=a.log:1:0", /a.log:1:0 is not on this page/], ["source=none", /no source/]]) {
    await page.goto(`${address}#${fields}`);
    await page.reload();
    assert.match(await page.textContent("#unknown"), words);
    assert.ok(await isInSight(page.locator("#unknown")));
  }
}));

test("evidence keeps its place when the lines around it appear, and so does an entry when paging", () => inReport("crowd.log", async (page) => {
  await page.locator(".evidence a", { hasText: "Quota" }).click();
  const target = page.locator(".entry.target");
  const top = await topOf(target);
  for (const act of [() => page.click(".around"), () => page.click("#key"), () => page.click("#key")]) {
    const count = await page.textContent("#count");
    await act();
    assert.notEqual(await page.textContent("#count"), count);
    assert.ok(Math.abs((await topOf(target)) - top) <= 1);
  }
  for (const [end, edge] of [["#earlier", page.locator(".entry").first()], ["#later", page.locator(".entry").last()]]) {
    await page.locator(end).evaluate((button) => button.scrollIntoView({ block: "center" }));
    const entry = page.locator(`.entry[data-row="${await edge.getAttribute("data-row")}"]`);
    const [before, count] = [await topOf(entry), await page.locator(".entry").count()];
    await page.click(end);
    assert.ok((await page.locator(".entry").count()) > count && Math.abs((await topOf(entry)) - before) <= 1);
  }
}));

test("a long message expands", () => {
  write("long.log", logLine(0, `demo-worker-1: failed to create machine: ${"again and ".repeat(250)}the end`));
  return inReport("long.log", async (page) => {
    assert.doesNotMatch(await page.textContent(".entry .message"), /the end/);
    await page.click(".entry .more");
    assert.match(await page.textContent(".entry .message"), /the end$/);
  });
});

test("it fits a phone", () => inReport("aws", async (page) => {
  await page.uncheck("#key");
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  assert.ok((await page.locator(".lane .track").last().boundingBox()).width > 300);
  assert.ok((await page.locator(".entry .body").first().boundingBox()).width > 300);
}, { viewport: { width: 390, height: 800 } }));

test("in print nothing is behind a scroll bar or a click", () => inReport("crowd.log", async (page) => {
  await page.locator("summary").first().click();
  await page.pdf();
  assert.equal(await page.locator("details:not([open])").count(), 0);
  await page.emulateMedia({ media: "print", colorScheme: "dark" });
  assert.deepEqual(await page.locator(".scroll:visible").evaluateAll((boxes) => boxes.map((box) => box.scrollHeight - box.clientHeight)), [0, 0]);
  assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), "rgb(255, 255, 255)");
}));

test("the keyboard's focus follows links", () => inReport("aws", async (page) => {
  const tabTo = async (words) => {
    for (let presses = 0; !words.test(await focused(page)) || !presses; presses++) {
      assert.ok(presses < 100, `${words} cannot be reached`);
      await page.keyboard.press("Tab");
    }
    await page.keyboard.press("Enter");
  };
  await tabTo(/going into phase/);
  await page.waitForSelector(".entry.target:focus");
  await tabTo(/Show the lines around it/);
  assert.ok(!(await page.isChecked("#key")) && (await page.locator(".entry.target:focus").count()));
  await page.locator(".lane a", { hasText: "master-1" }).press("Enter");
  await page.waitForSelector("#machines-heading:focus");
  await page.locator("#to-timeline").press("Enter");
  assert.equal(await focused(page), "Timeline");
}));

test("the verdict and its evidence need no script", () => inReport("aws", async (page) => {
  const visible = await page.innerText("body");
  assert.match(visible, /1 failed.*create-failed \(quota\).*going into phase "Failed".*current\.log:\d+.*need a script/s);
  assert.doesNotMatch(visible, /Key events only/);
}, { javaScriptEnabled: false }));

test("a page of any input keeps to its size, and shows the machine in trouble", () => {
  const lines = [];
  for (let number = 0; number < 6000; number++) lines.push(logLine(number, `demo-worker-${number}: reconciling Machine ${"<".repeat(200)}${number}`));
  for (let pass = 0; pass < 50; pass++) lines.push(logLine(6000 + pass, `demo-worker-last: looked at it again, ${pass}`));
  write("huge.log", lines.join("") + logLine(6100, "demo-worker-last: failed to create machine: Quota exceeded"));
  return inReport("huge.log", async (page, address) => {
    assert.ok(statSync(new URL(address)).size <= 2_000_000);
    assert.match(await page.textContent("#left-out"), /left out/);
    assert.match(await page.textContent("#machines-left-out"), /leaves out the \d+ machines/);
    await page.goto(`${address}#machine=worker-last&key=0`);
    await page.waitForFunction(() => document.querySelectorAll(".entry").length === 51);
  });
});

test("Back returns to the reader's place and focus, and undoes a filter", () => inReport("aws", async (page) => {
  const link = page.locator(".lane a", { hasText: "master-1" });
  await link.scrollIntoViewIfNeeded();
  const top = await topOf(link);
  await link.press("Enter");
  await page.waitForSelector("#machines-heading:focus");
  assert.match(await page.textContent("#story"), /^Ready since/);
  await page.goBack();
  await page.waitForSelector(".lane a:focus");
  assert.deepEqual([await focused(page), await topOf(link), await page.inputValue("#machine")], ["master-1", top, ""]);
  const count = await page.textContent("#count");
  await page.locator("#text").pressSequentially("quota");
  assert.notEqual(await page.textContent("#count"), count);
  await page.goBack();
  await page.waitForFunction(() => !document.getElementById("text").value);
  assert.equal(await page.textContent("#count"), count);
}));

test("the search finds files and times, and counts what the filters hide", () => inReport("aws", async (page) => {
  for (const typed of ["current.log", "10:04:"]) {
    await page.fill("#text", typed);
    assert.ok((await page.locator(".entry").count()) > 0, typed);
    assert.match(await page.textContent("#count"), /more matches are hidden by “Key events only”/);
  }
}));

test("a command is code, a cause is a link, and a long list opens", async () => {
  machline("demo", "api-outage", "--write", "outage");
  await inReport("outage", async (page) => {
    await page.locator(".effect > summary").first().click();
    await page.locator(".effect a", { hasText: "control-plane-unavailable" }).first().click();
    await page.waitForSelector("#finding-control-plane-unavailable-1:focus");
  });
  machline("demo", "silent-after-ignition", "--write", "silent");
  await inReport("silent", async (page) => assert.match(await page.locator(".finding code").first().textContent(), /^(oc|aws|machline) /));
  write("many.log", [...Array(20).keys()].map((n) => logLine(n, `demo-worker-${n}: failed to create machine: Quota exceeded`)).join(""));
  await inReport("many.log", async (page) => {
    await page.locator("summary", { hasText: "and 8 more" }).first().click();
    assert.equal((await shown(page, ".finding.error .machines a")).length, 20);
  });
});

test("joins on thirty days stay readable, and the chart fits the machine that is found", () => {
  const node = (day) => {
    const time = (minute) => new Date(Date.UTC(2031, 2, day, 10, minute)).toISOString();
    const ready = { type: "Ready", status: "True", lastTransitionTime: time(4), lastHeartbeatTime: "2031-04-09T10:00:00Z" };
    const metadata = { name: `${"x".repeat(day)}${"-very".repeat(12)}-long-name-${day}`, creationTimestamp: time(0) };
    return { apiVersion: "v1", kind: "Node", metadata, status: { conditions: [ready] } };
  };
  write("days.json", JSON.stringify({ apiVersion: "v1", kind: "List", items: [...Array(30).keys()].map((day) => node(day + 1)) }));
  return inReport("days.json", async (page) => {
    const lane = page.locator(".lane", { hasText: "name-17" });
    const width = async () => (await lane.locator('.segment[data-look="solid"]').boundingBox()).width;
    assert.ok((await width()) > 100);
    assert.match(await lane.textContent(), /2031-03-17/);
    const [name, cell] = [await lane.locator("a").boundingBox(), await lane.locator(".name").boundingBox()];
    assert.ok(name.x < cell.x && name.x + name.width <= cell.x + cell.width + 1);
    await page.fill("#machine", "name-17");
    assert.ok((await width()) > 100);
    assert.equal((await shown(page, ".tick"))[0], "03-17 10:00");
  }, { viewport: { width: 390, height: 800 } });
});
