"""What CLDR's names lack, or would get wrong."""

# Large cities that no zone is named after, and former names. The first spelling is the English one.
MORE_CITIES = {
    "Asia/Shanghai": (
        "Beijing|北京|Peking|Pékin|Pequim|Pechino|Пекин|베이징",
        "Guangzhou|广州|廣州",
        "Shenzhen|深圳",
        "Chengdu|成都",
        "Chongqing|重庆|重慶",
        "Hangzhou|杭州",
        "Nanjing|南京",
        "Tianjin|天津",
        "Wuhan|武汉|武漢",
    ),
    "Asia/Kolkata": ("Delhi|Дели", "New Delhi|新德里", "Mumbai|Bombay|孟买", "Bengaluru|Bangalore", "Kolkata|Calcutta"),
    "Asia/Tokyo": ("Osaka|大阪", "Kyoto|京都"),
    "Asia/Ho_Chi_Minh": ("Ho Chi Minh City|Saigon", "Hanoi|河内"),
    "Asia/Dubai": ("Abu Dhabi",),
    "Europe/Kyiv": ("Kyiv|Kiev",),
    "Europe/Berlin": ("Munich|München|慕尼黑", "Frankfurt|法兰克福"),
    "Europe/Rome": ("Milan|Milano|米兰",),
    "Europe/Moscow": ("Saint Petersburg, Russia|Санкт-Петербург|Петербург|圣彼得堡",),
    "America/New_York": ("New York|New York City|NYC", "Washington D.C."),
    "America/Los_Angeles": ("San Francisco|旧金山|舊金山", "Seattle|西雅图"),
}

# Zones whose place has a namesake elsewhere that is as well known, or better: Córdoba in Spain, Norfolk in Virginia.
NAMESAKES = (
    "Bahia Belem Beulah Casey Center Chatham Christmas Cordoba Creston Davis Dawson Easter Grenada Kanton Knox "
    "La_Rioja Mahe Marengo Merida Midway Monticello New_Salem Norfolk Palmer Petersburg San_Juan San_Luis Santarem "
    "St_Helena St_Johns St_Thomas Stanley Tripoli Troll Vincennes Vostok Wake Wallis"
)

# A name such as "Eastern Time" covers zones with different summer rules. It means the first of them.
MAIN_ZONE = {
    "America_Eastern": "America/New_York",
    "America_Central": "America/Chicago",
    "America_Mountain": "America/Denver",
    "America_Pacific": "America/Los_Angeles",
    "Europe_Central": "Europe/Paris",
    "Europe_Eastern": "Europe/Athens",
    "Europe_Western": "Europe/Lisbon",
    "Moscow": "Europe/Moscow",
    "China": "Asia/Shanghai",
}
# Countries whose other zones are outlying, or keep the same time.
COUNTRY_ZONE = {
    "CN": "Asia/Shanghai",
    "ES": "Europe/Madrid",
    "MY": "Asia/Kuala_Lumpur",
    "NZ": "Pacific/Auckland",
    "PT": "Europe/Lisbon",
    "UA": "Europe/Kyiv",
}

# Of a country's zones that keep the same time, these are the ones that people know.
BEST_KNOWN = (
    "Almaty Chicago Denver Halifax Kamchatka Majuro Manaus Mexico_City Moscow New_York Nicosia Novosibirsk "
    "Punta_Arenas Rio_Branco Samara Sao_Paulo Sydney Tashkent Toronto Vladivostok Whitehorse Winnipeg Yakutsk"
)

# Names with several zones are answered with a question.
OTHER_NAMES = {
    "ET|EST|EDT": ("America/New_York",),
    "PT|PST|PDT": ("America/Los_Angeles",),
    "CT|CDT": ("America/Chicago",),
    "MT|MDT": ("America/Denver",),
    "CET|CEST": ("Europe/Paris",),
    "EET|EEST": ("Europe/Athens",),
    "JST": ("Asia/Tokyo",),
    "KST": ("Asia/Seoul",),
    "MSK|МСК": ("Europe/Moscow",),
    "UK": ("Europe/London",),
    "AST": ("America/Halifax", "Asia/Riyadh"),
    "BST": ("Europe/London", "Asia/Dhaka"),
    "CST": ("America/Chicago", "Asia/Shanghai"),
    "IST": ("Asia/Kolkata", "Asia/Jerusalem", "Europe/Dublin"),
    "MST": ("America/Denver", "America/Phoenix"),
    "Georgia": ("Asia/Tbilisi", "America/New_York"),
    "Granada": ("Europe/Madrid", "America/Grenada"),
    "Salvador": ("America/Bahia", "America/El_Salvador"),
    "Washington": ("America/New_York", "America/Los_Angeles"),
    "US|USA": ("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles"),
}
