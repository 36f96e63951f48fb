from hypothesis import settings

settings.register_profile("quick", max_examples=80, derandomize=True, deadline=None, database=None)
settings.register_profile("long", max_examples=3000, deadline=None, database=None)
settings.load_profile("quick")
