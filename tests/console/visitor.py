"""The console over plain HTTP, as a browser without scripts would use it."""

import html
import re


def text_of(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", response.text)).split())


def controls_in(response):
    """Where the page's forms post to, signing out aside."""
    actions = re.findall(r'method="post" action="/console([^"?]*)', response.text)
    return [action for action in actions if action != "/logout"]


def link_in(response, words):
    """Where the first link with these words leads."""
    links = re.findall(r'<a [^>]*href="/console([^"]*)"[^>]*>(.*?)</a>', response.text, re.DOTALL)
    return next(html.unescape(to) for to, label in links if words in html.unescape(label))


def form_in(response, name):
    """The address of the form with this id, and what it would send untouched."""
    pattern = rf'<form id="{name}"[^>]* action="/console([^"]*)"(.*?)</form>'
    address, inside = re.search(pattern, response.text, re.DOTALL).groups()
    fields = re.findall(r'<input (?:type="hidden" )?name="(\w+)"[^>]* value="([^"]*)"', inside)
    fields += re.findall(r'<textarea[^>]* name="(\w+)"[^>]*>\n?([^<]*)', inside)
    return html.unescape(address), {name: html.unescape(value) for name, value in fields}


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

    def submit(self, page, form, /, **typed):
        address, fields = form_in(page, form)
        return self.post(address, fields | typed)

    def follow(self, response):
        assert response.status_code == 303, text_of(response)
        return self.get(response.headers["location"].removeprefix("/console"))

    def runs_behind(self, page, figure):
        """What the list behind a link says of its length, and the runs in it."""
        listing = self.get(link_in(page, figure)).text
        total = re.search(r'id="total"[^>]*>([^<]*)', listing)[1].strip()
        return total, set(re.findall(r"/run\?id=([\w-]+)", listing))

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
