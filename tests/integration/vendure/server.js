// An empty Vendure shop on a free loopback port, with its database in memory.
// It prints its address, and ends when its input closes.
const vendure = require("@vendure/core");
const { AssetServerPlugin } = require("@vendure/asset-server-plugin");
const { NodbotPlugin } = require("../../../examples/vendure/nodbot-plugin.js");

let lastOrder = 1000;

const config = {
  apiOptions: { hostname: "127.0.0.1", port: 0 },
  authOptions: {
    tokenMethod: ["bearer", "api-key"],
    superadminCredentials: { identifier: "owner", password: process.env.OWNER_PASSWORD },
  },
  dbConnectionOptions: { type: "sqljs", synchronize: true },
  // Vendure's own codes are random, and the model must read the same words in every run.
  orderOptions: { orderCodeStrategy: { generate: () => `T${++lastOrder}` } },
  paymentOptions: { paymentMethodHandlers: [vendure.dummyPaymentHandler] },
  plugins: [AssetServerPlugin.init({ route: "assets", assetUploadDir: "assets" }), NodbotPlugin],
  logger: new vendure.NoopLogger(),
};

const basics = {
  defaultLanguage: "en",
  defaultZone: "Europe",
  countries: [{ name: "Germany", code: "DE", zone: "Europe" }],
  taxRates: [{ name: "No tax", percentage: 0 }],
  shippingMethods: [{ name: "Post", price: 0 }],
  paymentMethods: [
    { name: "Card", handler: { code: "dummy-payment-handler", arguments: [{ name: "automaticSettle", value: "true" }] } },
  ],
  collections: [],
};

process.stdin.on("end", () => process.exit()).resume();

vendure.bootstrap(config).then(async (app) => {
  await app.get(vendure.Populator).populateInitialData(basics);
  console.log(await app.getUrl());
});
