import os

SECRET_KEY = os.environ["SECRET_KEY"]
ALLOWED_HOSTS = ["127.0.0.1"]
ROOT_URLCONF = "shop.views"
TIME_ZONE = "UTC"
# The host, port, user and password come from PGHOST and its kin.
DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres"}}
CACHES = {
    "default": {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": os.environ["REDIS_URL"]}
}

request_id = "[{request_id}] " if os.environ["REQUEST_IDS"] == "on" else ""
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "filters": {"request_id": {"()": "shop.request_id.Filter"}},
    "formatters": {
        "plain": {"format": "{asctime} {levelname} " + request_id + "{name} {message}", "style": "{"}
    },
    "handlers": {
        "file": {
            "class": "logging.FileHandler",
            "filename": "django.log",
            "formatter": "plain",
            "filters": ["request_id"],
        }
    },
    "root": {"handlers": ["file"], "level": "INFO"},
}
