"""The console over plain HTTP, as a browser without scripts would use it."""

import html
import re


def text_of(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", response.text)).split())


def controls_in(response):
    """Where the page's forms post to, signing out aside."""
    actions = re.findall(r'method="post" action="/console([^"?]*)', response.text)
    return [action for action in actions if action != "/logout"]


class Visitor:
    """Keeps its own cookie, since the tests share one HTTP client."""

    def __init__(self, http, cookie="", csrf=""):
        self.http, self.cookie, self.csrf = http, cookie, csrf

    @classmethod
    def of(cls, api):
        visitor = cls(api.http)
        assert visitor.sign_in(api.key).status_code == 303
        visitor.get("/login")  # for the token that goes with the new cookie
        return visitor

    def sign_in(self, key, headers=None, **query):
        self.get("/login")
        return self.post("/login", {"key": key}, headers, **query)

    def get(self, path, **query):
        return self._send("GET", path, None, None, query)

    def read(self, path, **query):
        response = self.get(path, **query)
        assert response.status_code == 200, text_of(response)
        return text_of(response)

    def post(self, path, form, headers=None, **query):
        return self._send("POST", path, {"csrf": self.csrf} | form, headers, query)

    def _send(self, method, path, form, headers, query):
        response = self.http.request(
            method,
            f"/console{path}",
            params=query or None,
            data=form,
            headers={"Cookie": f"esclusa_console={self.cookie}"} | (headers or {}),
            follow_redirects=False,
        )
        self.http.cookies.clear()
        self.cookie = response.cookies.get("esclusa_console", self.cookie)
        if token := re.search(r'name="csrf" value="(\w+)"', response.text):
            self.csrf = token[1]
        return response
