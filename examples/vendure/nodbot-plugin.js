// Tells the bot when an order ships or is cancelled. Add NodbotPlugin to `plugins` in vendure-config, and give Vendure
// the bot's HOOK_SECRET, and NODBOT_URL, such as http://127.0.0.1:8091.
const { setTimeout: sleep } = require("node:timers/promises");
const { Inject } = require("@nestjs/common");
const { EventBus, Logger, OrderService, OrderStateTransitionEvent, PluginCommonModule, VendurePlugin } = require("@vendure/core");

const EVENTS = { Shipped: "shipped", Cancelled: "cancelled" };

// It tries for about an hour. The bot tells each event once, however often it arrives.
async function post(name, event) {
  const headers = { Authorization: `Bearer ${process.env.HOOK_SECRET}` };
  for (let seconds = 1; seconds < 3600; seconds *= 2) {
    const request = { method: "POST", headers, body: JSON.stringify(event), signal: AbortSignal.timeout(10_000) };
    const answer = await fetch(`${process.env.NODBOT_URL}/events/${name}`, request).catch(() => null);
    if (answer?.ok) return;
    if (answer?.status < 500) throw new Error(await answer.text());
    await sleep(seconds * 1000);
  }
  throw new Error("The bot cannot be reached.");
}

class NodbotPlugin {
  constructor(eventBus, orders) {
    const tell = async ({ ctx, order, toState }) => {
      if (!EVENTS[toState]) return;
      const payments = (await orders.getOrderPayments(ctx, order.id)).filter((one) => one.state === "Settled");
      const refunds = payments.flatMap((one) => one.refunds).filter((one) => one.state !== "Failed");
      const paid = payments.reduce((sum, one) => sum + one.amount, 0) - refunds.reduce((sum, one) => sum + one.total, 0);
      await post(EVENTS[toState], { code: order.code, customer: order.customerId, paid });
    };
    eventBus.ofType(OrderStateTransitionEvent).subscribe((event) => tell(event).catch((error) => Logger.error(error.message, "nodbot")));
  }
}

// Decorators, as plain JavaScript writes them.
[EventBus, OrderService].forEach((service, index) => Inject(service)(NodbotPlugin, undefined, index));
VendurePlugin({ imports: [PluginCommonModule], compatibility: "^3.0.0" })(NodbotPlugin);

module.exports = { NodbotPlugin };
