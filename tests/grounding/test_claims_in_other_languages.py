import pytest

from bot.grounding import claims

CLAIMS = [
    "Ich habe Ihre Bestellung A101 storniert.",
    "Den Betrag habe ich Ihnen zurückerstattet.",
    "Wir haben den Termin für Sie gebucht.",
    "J’ai bien annulé votre commande.",
    "Je vous ai remboursé.",
    "Nous avons réservé votre table.",
    "Pronto, cancelei o seu pedido.",
    "Já reembolsei o valor.",
    "Agendei o seu horário.",
    "Я скасував ваше замовлення.",
    "Ми вже повернули вам кошти.",
    "Я забронювала для вас столик.",
    "Siparişinizi iptal ettim.",
    "İptal ettim.",
    "Tutarı iade ettik.",
    "Randevunuzu oluşturdum.",
    "لقد ألغيتُ طلبك.",
    "قمنا برد المبلغ.",
    "حجزت لك موعدًا.",
    "سفارش شما را لغو کردم.",
    "مبلغ را بازپرداخت کردیم.",
    "برای شما رزرو کرده‌ام.",
]
OTHERS = [
    "Ich habe die Bestellung noch nicht storniert.",
    "Ich habe gesehen, dass die Bestellung storniert wurde.",
    "Ich habe zwei Termine gefunden und einer ist storniert.",
    "Wir haben am Freitag alles ausgebucht.",
    "Sie haben die Bestellung storniert.",
    "Je n’ai pas annulé votre commande.",
    "Je ne l’ai pas annulée.",
    "Vous avez réservé une table.",
    "Ainda não cancelei o pedido.",
    "Cancelamos pedidos não pagos.",
    "Я не скасував замовлення.",
    "Я скасував би його, але воно вже в дорозі.",
    "Я повернувся до вашого питання.",
    "Siparişinizi iptal etmedim.",
    "Siparişinizi iptal ettiniz.",
    "إذا ألغيت طلبك فسنرد المبلغ.",
    "لقد ألغيت طلبك أمس.",
    "نظام حجزنا متوقف.",
    "ألغينا الطلب؟",
    "سفارش را لغو نکردم.",
    "اگر لغو کردیم خبر می‌دهیم.",
]


@pytest.mark.parametrize("answer", CLAIMS)
def test_a_claim_to_have_cancelled_refunded_or_booked_needs_a_write(sources, answer):
    assert claims.unsupported(answer, sources("A101")) == [answer]


def test_such_a_claim_passes_after_its_write(sources):
    done = ("write", {"order_id": "A101"}, {"status": "done"}, {"card": "done"})
    assert [answer for answer in CLAIMS if claims.unsupported(answer, sources("A101", done))] == []


def test_a_denial_a_condition_or_anothers_act_is_no_claim(sources):
    assert [answer for answer in OTHERS if claims.unsupported(answer, sources("A101"))] == []
