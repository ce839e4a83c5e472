import { defineConfig } from "@playwright/test";
import { launchOptions } from "./tests/web/support/setup.mjs";

export default defineConfig({
  testDir: "tests/web",
  globalSetup: "./tests/web/support/setup.mjs",
  reporter: "list",
  workers: 2,
  timeout: 120_000,
  expect: { timeout: 20_000 },
  forbidOnly: true,
  use: { launchOptions: launchOptions(), permissions: ["clipboard-read", "clipboard-write"] },
});
