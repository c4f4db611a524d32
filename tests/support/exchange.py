"""An exchange whose rules are all in the config, laid over the test shop."""

EXCHANGE = """
bot.currency = "EUR"

[tools.get_order]
select = "{items: items[].{id: id, product: product, name: name, price: price}, gift_card: gift_card}"

[tools.get_item]
kind = "http"
effect = "read"
description = "Look up an item."
roles = []
connection = "shop"
url = "/items/{item_id}"
parameters.item_id = { type = "string" }
select = "{product: product, name: name, price: price, available: available}"

[tools.get_gift_card]
kind = "http"
effect = "read"
description = "Look up a gift card."
roles = []
connection = "shop"
url = "/gift-cards/{code}"
parameters.code = { type = "string" }

[tools.exchange_items]
kind = "http"
description = "Exchange items of an order."
roles = ["everyone"]
connection = "shop"
method = "POST"
url = "/orders/{order_id}/exchange"
json = { old = "{item_ids}", new = "{new_item_ids}", cents = "{cents}", by = "{name}" }
parameters.order_id = { type = "string" }
parameters.item_ids = { type = "array", items = { type = "string" }, uniqueItems = true }
parameters.new_item_ids = { type = "array", items = { type = "string" } }
preview = "get_order"
lookups.new = { tool = "get_item", for_each = "args.new_item_ids", with.item_id = "item" }
lookups.gift = { tool = "get_gift_card", with.code = "preview.gift_card" }
values.difference = "sum(new[].price) - sum(preview.items[?contains(args.item_ids, id)].price)"
bind = { cents = "difference * 100", name = "user.name" }
require = [
  { that = "!(args.item_ids[?!contains(preview.items[].id, @)])", else = "That is not in the order." },
  { that = "!(new[?!available])", else = { en = "That one is sold out.", es = "Está agotado." } },
  { that = "sort(new[].product) == sort(preview.items[?contains(args.item_ids, id)].product)", else = "Not the same." },
  { that = "difference <= gift.balance", else = "The gift card does not cover it." },
]
card = "Exchange items of order {order_id}"
show = [
  { label = "You send back", for_each = "preview.items[?contains(args.item_ids, id)]", text = "{item.name}", covers = "item_ids" },
  { label = "You get", for_each = "new", text = "{item.name}, {item.price:money}", covers = "new_item_ids" },
  { label = { en = "To pay", es = "A pagar" }, text = "{difference:money}" },
]
buttons = { confirm = "Exchange", decline = "Keep my items" }
receipt = { en = "{result.reference}: you paid {difference:money}", es = "{result.reference}: pagaste {difference:money}" }
"""  # noqa: E501


def stock(shop):
    """The test shop finds any record by the last part of its path."""
    items = [
        {"id": "s", "product": "shirt", "name": "Shirt S", "price": "19.90"},
        {"id": "m", "product": "mug", "name": "Mug", "price": 5},
    ]
    shop.orders["A1"] |= {"items": items, "gift_card": "G"}
    shop.orders["B2"] |= {"items": items, "gift_card": "G"}
    shop.orders |= {
        "G": {"balance": "10.20"},
        "l": {"product": "shirt", "name": "Shirt L", "price": 30.1, "available": True},
        "xl": {"product": "shirt", "name": "Shirt XL", "price": 30.11, "available": True},
        "xs": {"product": "shirt", "name": "Shirt XS", "price": 1, "available": False},
        "odd": {"product": "shirt", "name": "Shirt", "price": 1},
        "nameless": {"product": "shirt", "price": 1, "available": True},
        "cup": {"product": "mug", "name": "Cup", "price": 5, "available": True},
    }
