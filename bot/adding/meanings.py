"""What a column or a table holds, guessed from its name. A name that is not recognised is never shown to customers."""

import re
import unicodedata


class Words:
    """Matches whole words, and their plurals in -s. A * stands for more letters. Chinese matches anywhere."""

    def __init__(self, words: str) -> None:
        patterns = [
            word if "\u3040" <= word[0] <= "\u9fff" else rf"\b{word}s?\b".replace("*", r"\w*").replace("_", " ")
            for word in _folded(words).split()
        ]
        self._pattern = re.compile("|".join(patterns))

    def __contains__(self, name: str) -> bool:
        return bool(self._pattern.search(" ".join(words_of(name))))


class Flag(Words):
    """Matches is_active and deleted_at, but not active_ingredient."""

    def __contains__(self, name: str) -> bool:
        return bool(self._pattern.fullmatch(" ".join(one for one in words_of(name) if one not in ("is", "at", "on"))))


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold().replace("ı", "i"))
    return "".join(one for one in letters if not unicodedata.combining(one))


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", _folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


SECRET = Words(
    "*password* *passwd* pass pwd pw *hash* salt *token* *secret* api_key apikey private_key access_key"
    " license_key licence_key access_code reset_code verification_code login_code"
    " activation_key credential otp totp pin cvv cvc ssn iban card_number credit_card session cookie passwort"
    " kennwort mot_de_passe contraseña senha şifre парол* токен* 密码 密钥 パスワード"
)
INTERNAL = Words(
    "discount_code promo_code promocode promotion_code referral_code redemption gutschein* rabattcode cupón промокод*"
    " 优惠券 reseller distributor b_b floor_price min_price minimum_price lowest_price stock_value inventory_value"
    " total_value sold revenue turnover payroll expense"
    " factory coupon voucher gift_card einstand* bezugs* grosshandel* nakup* inköp* price_paid "
    "*cost cost* cogs margin* markup profit* wholesale* trade dealer purchas* buy* supplier* vendor* internal*"
    " private note comment remark memo salary salaries wage commission staff employee admin risk fraud reorder landed"
    " einkauf* ek *kosten marge gewinn* lieferant* händler* intern* notiz* bemerkung* gehalt achat coût revient"
    " fournisseur* compra margen proveedor* custo margem fornecedor* atacado mayorista acquisto fornitor* ingrosso"
    " nota maliyet* alış tedarik* zakup* inkoop* себесто* собіварт* закуп* вход* опт оптов* марж* наценк* прибыл*"
    " поставщик* постачальник* примечан* коммент* зарплат* 成本 进价 进货 采购 批发 利润 毛利 供应商 供货 备注 内部"
    " 原価 仕入 تكلفة التكلفة الشراء خرید"
)
TELEGRAM = Words("telegram* tg tgid chat_id телеграм*")
PHONE = Words("*phone* tel mobile cell whatsapp telefon* handy celular телефон* 电话 手机 電話 هاتف الهاتف تلفن")
EMAIL = Words("*email* mail courriel correo e_posta почта пошта 邮箱 邮件 メール")
PERSON = Words(
    "customer* client* user* member* guest* patient* buyer owner contact* people person subscriber student account"
    " debtor recipient tenant donor attendee passenger waitlist"
    " first_name last_name surname firstname lastname address* billing birth* kunde* vorname nachname adresse*"
    " müşteri* dirección endereço клиент* клієнт* покупател* фио фамилия адрес* 客户 顾客 用户 会员 姓名 买家 收货"
    " 地址 顧客 العميل مشتری"
)
DEAL = Words(
    "order invoice* booking* reservation* appointment* payment* refund* shipment* ticket transaction* subscription*"
    " sales rental cart bestell* auftr* rechnung* commande facture pedido ordine ordini sipariş* заказ* замовлен*"
    " 订单 预约 注文"
)
GOODS = Words(
    "product* item article* good catalog* inventory stock variant* service menu price_list book part produkt*"
    " artikel* produit producto produto prodott* ürün* товар* услуг* 商品 产品 库存"
)
KEY = Words(
    "sku id code barcode ean upc isbn gtin no nr number ref reference handle *nummer artikelnr référence código"
    " codice kod* артикул код номер 编号 编码 货号 条码 单号 品番 رمز کد"
)
NAME = Words(
    "name title product item article service model bezeichnung artikel produkt* artikelname nom désignation libellé"
    " produit nombre producto nome produto prodotto ürün ad adı nazwa naam назва* наименован* товар 名称 品名 商品"
    " 产品 标题 اسم الاسم المنتج نام"
)
PRICE = Words(
    "price retail rrp msrp *preis vk prix precio preço prezzo fiyat* cena prijs цена ціна 价 価格 سعر السعر قیمت"
)
STOCK = Words(
    "stock qty quantity inventory on_hand available *bestand menge anzahl quantité cantidad existencia estoque"
    " quantidade quantità giacenza stok adet ilość voorraad остат* залиш* количеств* кол_во кількість наличи* 库存"
    " 数量 在庫 الكمية موجودی"
)
STATUS = Words("status state statut estado stato durum* статус 状态 الحالة وضعیت")
PUBLISHED = Flag("published active visible enabled aktiv veröffentlicht activo actif ativo активен опубликован*")
WITHDRAWN = Flag("deleted archived hidden draft disabled")
# What such a column, or a status, says of a row.
YES = ("1", "true", "yes", "y", "active", "published", "publish", "visible", "enabled")
NO = ("0", "-1", "false", "no", "n")
UNPUBLISHED = ("draft", "archived", "inactive", "hidden", "private", "disabled", "deleted", "trash", "unpublished")
DETAIL = Words(
    "description category categories brand type size colour color weight unit currency option* duration minute"
    " author total date time created placed start delivery tracking beschreibung kategorie marke größe farbe einheit"
    " *datum summe catégorie taille couleur descripción categoría talla fecha descrição data описан* категори* бренд"
    " размер цвет дата сумма 描述 规格 分类 品牌 颜色 单位 日期 金额"
)
PLUMBING = Words(
    "*migration* alembic schema django sqlite log audit* cache job queue *meta tmp temp backup bak old archive*"
    " webhook* *auth* login logout signin permission role setting config* key"
)
CHANGE = Words(
    "add create new insert set update edit modify patch put post write save send delete remove drop destroy purge"
    " clear reset cancel refund pay charge book approve close commit checkout move run execute exec start stop void"
    " capture"
)
LOOKING = Words("get list search find read fetch retrieve show describe lookup view my")
REMOVAL = Words("delete remove drop destroy purge erase truncate wipe reset")


def importance(name: str) -> int:
    """For choosing a few tables or operations among hundreds."""
    if name in PLUMBING or name in SECRET:
        return -10
    words = words_of(name)
    if not (scores := [_importance(word) for word in words]):
        return 0
    # wp_orders matters more than order_status_labels.
    return max(scores) + scores[-1] - len(words) - (name in INTERNAL)


_CORE = Words("order product customer")


def _importance(word: str) -> int:
    return 5 if word in _CORE else 4 if word in DEAL else 3 if word in GOODS else 2 if word in PERSON else 0
