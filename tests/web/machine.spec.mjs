import { command, downloaded, expect, field, openElsewhere, pick, row, test, unfold } from "./support/fixtures.mjs";

// Two performance cores with adjacent siblings, and four efficiency cores.
const PASTE = `me@home:~$ lscpu -e
CPU NODE SOCKET CORE L1d:L1i:L2:L3 ONLINE    MAXMHZ   MINMHZ
  0    0      0    0 0:0:0:0          yes 4400,0000 400,0000
  1    0      0    0 0:0:0:0          yes 4400,0000 400,0000
  2    0      0    1 4:4:1:0          yes 4400,0000 400,0000
  3    0      0    1 4:4:1:0          yes 4400,0000 400,0000
  4    0      0    2 8:8:2:0          yes 3300,0000 400,0000
  5    0      0    3 9:9:2:0          yes 3300,0000 400,0000
  6    0      0    4 10:10:2:0        yes 3300,0000 400,0000
  7    0      0    5 11:11:2:0        yes 3300,0000 400,0000
name, memory.total [MiB], memory.used [MiB]
NVIDIA GeForce RTX 3060, 12288 MiB, 20 MiB
MemTotal:       50331648 kB
`;

test("a pasted machine gives the row, the RAM and the pinning, and is remembered", async ({ app, site }) => {
  await pick(app, "Qwen3-8B");
  await unfold(app, "Your machine");
  await field(app, "Paste your machine").fill("hello");
  await expect(app.locator("#found")).toContainText("Not taken");
  await field(app, "Paste your machine").fill(PASTE);
  await expect(app.locator("#commands h2")).toHaveText("Run it on RTX 3060 12GB");
  await expect(row(app, "3060")).toContainText("of 48.0 GiB");
  await expect(app.locator("#pinned code")).toHaveText(
    /^taskset -c 0,2 llama-server .* --threads 2 --threads-batch 2$/,
  );
  await expect(app.locator("#pinned .core")).toHaveCount(6);
  await expect(app.locator("#pinned .core b")).toHaveText(["0", "2"]);

  await app.goto(site);
  await pick(app, "phi-4");
  await expect(app.locator("#commands h2")).toHaveText("Run it on RTX 3060 12GB");
  await expect(app.locator("#pinned code")).toContainText("taskset -c 0,2 ");
});

test("a friend's link does not replace the remembered machine", async ({ app, browser, site }) => {
  await pick(app, "Qwen3-8B");
  await field(app, "RAM, in GiB").fill("128");
  await expect(row(app, "4090")).toContainText("of 128.0 GiB");
  const friend = await openElsewhere(browser, site);
  await field(friend, "RAM, in GiB").fill("16");
  await friend.goto(app.url());
  await expect(field(friend, "RAM, in GiB")).toHaveValue("128");
  await friend.goto(site);
  await expect(field(friend, "RAM, in GiB")).toHaveValue("16");
});

test("a CPU is chosen by preset or by layout", async ({ app }) => {
  await pick(app, "Qwen3-8B");
  await field(app, "Your CPU").selectOption("uniform");
  await field(app, "Performance cores").fill("6");
  await expect(app.locator("#pinned code")).toHaveText(/^taskset -c 0,1,2,3,4,5 .* --threads 6/);
  await expect(app.locator("#pinned")).not.toContainText("only an example");
});

test("launch options reach the command and the exports", async ({ app }) => {
  await pick(app, "Qwen3-8B");
  await unfold(app, "Launch options");
  await field(app, "Alias").fill("my coder");
  await field(app, "Port").fill("9000");
  await field(app, "Host").fill("0.0.0.0");
  await expect(app.locator("#commands")).toContainText("opens the server to the network, and it has no key");
  await field(app, "API key file").fill("sk-12345");
  await expect(app.getByText("never a key.")).toBeVisible();
  await field(app, "API key file").fill("/etc/keys.txt");
  await expect(app.locator("#commands")).not.toContainText("has no key");
  await field(app, "Temperature").fill("0,6");
  await field(app, "Thinking off").check();
  await expect(command(app)).toContainText(
    "--alias 'my coder' --host 0.0.0.0 --port 9000 --api-key-file /etc/keys.txt --temp 0.6 --reasoning off",
  );

  await field(app, "Format").selectOption("claude-code");
  const { env } = JSON.parse(await downloaded(app, "Download llamacpp.settings.json"));
  expect(env).toMatchObject({ ANTHROPIC_BASE_URL: "http://127.0.0.1:9000", ANTHROPIC_MODEL: "my coder" });
  await field(app, "Your CPU").selectOption("i7-13850hx");
  await field(app, "Format").selectOption("systemd");
  expect(await downloaded(app, "Download llama-server.service")).toContain("CPUAffinity=0,2,4,6,8,10,12,14\n");
});

test("Windows leaves less of a card, and warns of its spill", async ({ app }) => {
  await pick(app, "Qwen3.6-35B-A3B-Q4_K_S");
  const moved = async () => Number((await command(app).textContent()).match(/--n-cpu-moe (\d+)/)[1]);
  const onLinux = await moved();
  await unfold(app, "Your machine");
  await field(app, "System").selectOption("windows");
  await expect(app.locator("#commands")).toContainText("spills into system memory");
  expect(await moved()).toBeGreaterThan(onLinux);
});
