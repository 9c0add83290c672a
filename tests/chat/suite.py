"""The protocol, as every configuration of the server must speak it."""
import contextlib
import json
import random
import tempfile
import threading
import time

from rig import Server, make_certificate, wait_until

AWKWARD_TEXTS = ["", " ", "a\0b", "😀 é 日本", "'); DROP TABLE chat_log; --", "$1 ? %s \\x41",
                 '}{"op":"logout"}', "\\", '\\"', "two\r\nlines\u2028", "x" * 65536, "\x01" * 65536]


class Suite:
    options = []
    uses_tls = False
    executable = None

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        tls, ca_file = [], None
        if cls.uses_tls:
            tls, ca_file = make_certificate(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.server = Server(cls.database.url, *cls.options, *tls, ca_file=ca_file,
                            executable=cls.executable)
        cls.addClassCleanup(cls.server.close)

    def test_the_fixed_forms(self):
        a, b = self.connect(), self.user()
        a.write('{"id":1,"op":"register","name":"a","password":"s3cret\\u0000é"}')
        self.assertEqual(b'{"id":1,"ok":true}\n', a.file.readline())
        a.write('{"id":2,"op":"login","name":"a","password":"s3cret\\u0000é"}')
        self.assertRegex(a.file.readline(), rb'^{"id":2,"ok":true,"token":"[0-9a-f]{64}"}\n$')
        a.write('{"id":3,"op":"send","to":"%s","text":"hi"}' % b.name)
        self.assertEqual(b'{"id":3,"ok":true}\n', a.file.readline())
        event = b.file.readline()
        self.assertRegex(event, rb'^{"event":"message","seq":\d+,"from":"a","text":"hi"}\n$')
        b.write('{"id":4,"op":"ack","seq":%d}' % json.loads(event)["seq"])
        self.assertEqual(b'{"id":4,"ok":true}\n', b.file.readline())
        b.write('{"id":5,"op":"register","name":"a","password":"other"}')
        self.assertEqual(b'{"id":5,"ok":false,"error":"the name is already taken"}\n',
                         b.file.readline())
        self.assertEqual("wrong name or password", a.error("login", name="a", password="s3cret"))
        self.assertEqual("not logged in", a.error("send", to=b.name, text="as whom?"))

    def test_nothing_without_a_login(self):
        stranger, victim = self.connect(), self.user()
        for op in "send post ack sync logout join leave history presence".split():
            self.assertEqual("not logged in", stranger.error(
                op, to=victim.name, name=victim.name, room="r", text="x", seq=1))
        self.assertIn("unknown", stranger.error("resume", token=victim.account.token + "0"))
        stranger.ok("ping")
        self.assertEqual([], victim.due())

    def test_any_text_comes_back_as_it_went(self):
        a, live, away = self.user(), self.user(), next(self.accounts)
        for text in AWKWARD_TEXTS:
            a.send_all(live.name, [text])
            a.send_all(away.name, [text])
        self.assertEqual(AWKWARD_TEXTS, live.due())
        self.assertEqual(AWKWARD_TEXTS, self.user(away).due())
        page = a.ok("history", **{"with": away.name})
        self.assertEqual((AWKWARD_TEXTS[-1:], True),
                         ([m["text"] for m in page["messages"]], page["more"]))

    def test_names_differ_by_their_bytes(self):
        a = self.user()
        for near in a.name.upper(), a.name + " ", a.name.replace("u", "ü"), a.name[:-1] + "%":
            self.assertEqual("no such user", a.error("send", to=near, text="x"))
        name = "Zoë 😀'\"; --"
        a.ok("register", name=name, password="p")
        a.ok("send", to=name, text="x")
        rooms = ["cafe", "Cafe", "cafe ", "café", "😀", "😁", "'\\", "é" * 32]
        for room in rooms:
            self.assertIn("not a member", a.error("post", room=room, text="early"))
            a.ok("join", room=room)
            a.ok("post", room=room, text=room, key=room)
            self.assertEqual([room], [m["text"] for m in a.ok("history", room=room)["messages"]])
        self.assertEqual(rooms, [a.event()["room"] for _ in rooms])

    def test_messages_come_again_until_acknowledged(self):
        a, account = self.user(), next(self.accounts)
        texts = [str(i) for i in range(700)]
        a.send_all(account.name, texts)
        b = self.user(account)
        events = [b.event() for _ in texts]
        self.assertEqual(texts, [event["text"] for event in events])
        self.assertEqual(sorted({e["seq"] for e in events}), [e["seq"] for e in events])
        b.pipeline([{"op": "ack", "seq": events[i]["seq"]} for i in (10, 499, 20)])
        b.ok("ack", seq=events[30]["seq"])
        again = self.user(account)
        self.assertEqual(events[500:], [again.event() for _ in texts[500:]])

        hasty = self.connect()
        replies = hasty.pipeline([{"op": "resume", "token": account.token},
                                  {"op": "ack", "seq": events[-1]["seq"]}])
        self.assertEqual([True, True], [reply["ok"] for reply in replies])
        self.assertEqual([], self.user(account).due())

    def test_sync_is_answered_after_the_backlog(self):
        account, client = next(self.accounts), self.connect()
        self.user().send_all(account.name, ["old"] * 500)
        replies = client.pipeline([{"op": "resume", "token": account.token}, {"op": "sync"}])
        self.assertEqual((True, 500), (replies[1]["ok"], len(client.events)))

    def test_an_ack_cannot_run_ahead(self):
        a, b = self.user(), self.user()
        a.send_all(b.name, ["one"])
        seq = b.event()["seq"]
        for ahead in seq + 1, 2**63 - 1:
            self.assertIn("not been delivered", b.error("ack", seq=ahead))
        self.assertIn("not been delivered", a.error("ack", seq=seq))
        a.send_all(b.name, ["two"])
        self.assertEqual(["one", "two"], self.user(b.account).due())

    def test_a_key_is_stored_once(self):
        a, b, c = self.user(), self.user(), self.user()
        send = {"op": "send", "to": b.name, "text": "once", "key": "k"}
        replies = a.pipeline([send, send, send | {"key": "K"}, send])
        replies += self.user(a.account).pipeline([send]) + c.pipeline([send | {"text": "mine"}])
        self.assertTrue(all(reply["ok"] for reply in replies), replies)
        self.assertIn("different message", a.error("send", to=b.name, text="other", key="k"))
        self.assertIn("different message", a.error("send", to=c.name, text="once", key="k"))
        self.assertEqual(["once", "once", "mine"], b.due())

    def test_a_bad_send_fails_alone(self):
        self.database.refuse_text(b"poison")
        a, b = self.user(), self.user()
        sends = [{"op": "send", "to": b.name, "text": str(i)} for i in range(20)]
        sends[5]["to"], sends[9]["text"], sends[13]["text"] = "nobody", 9, "poison"
        replies = a.pipeline(sends)
        self.assertEqual([5, 9, 13], [i for i, reply in enumerate(replies) if not reply["ok"]])
        self.assertEqual([str(i) for i in range(20) if i not in (5, 9, 13)], b.due())

    def test_a_login_amid_sends_misses_nothing(self):
        account, senders = next(self.accounts), [self.user() for _ in range(4)]

        def send(sender):
            for start in range(0, 200, 5):
                sender.send_all(account.name, map(str, range(start, start + 5)))
        threads = [threading.Thread(target=send, args=[sender]) for sender in senders]
        devices = []
        for thread in threads:
            thread.start()
            devices.append(self.user(account))
        for thread in threads:
            thread.join()
        seen = [[device.event() for _ in range(800)] for device in devices]
        self.assertTrue(all(events == seen[0] for events in seen))
        for sender in senders:
            self.assertEqual(list(range(200)),
                             [int(e["text"]) for e in seen[0] if e["from"] == sender.name])

    def test_rooms(self):
        a, b, late, outsider = (self.user() for _ in range(4))
        for member in a, b, b:
            member.ok("join", room="club")
        a.ok("post", room="club", text="first")
        event = b.event()
        self.assertEqual({"event": "message", "seq": event["seq"], "from": a.name, "room": "club",
                          "text": "first"}, event)
        late.ok("join", room="club")
        b.ok("leave", room="club")
        a.ok("post", room="club", text="second")
        for excluded in b, outsider:
            self.assertIn("not a member", excluded.error("post", room="club", text="x"))
            self.assertIn("not a member", excluded.error("history", room="club"))
            self.assertEqual([], excluded.due())
        self.assertEqual(["first", "second"], a.due())
        self.assertEqual(["second"], late.due())
        self.assertEqual(["second"], self.user(late.account).due())

    def test_a_backlog_merges_rooms_and_direct_messages(self):
        a, b = self.user(), self.user()
        routes = [{"op": "send", "to": b.name}]
        for room in b.name, "red", "green":
            a.ok("join", room=room)
            b.ok("join", room=room)
            routes.append({"op": "post", "room": room})
        chance = random.Random(7)
        texts = [str(i) for i in range(600)]
        a.pipeline([chance.choices(routes, [1, 8, 2, 0.1])[0] | {"text": text} for text in texts])
        self.assertEqual(texts, b.due())
        self.assertEqual(texts, self.user(b.account).due())

    def test_a_backlog_merges_many_rooms_of_any_size(self):
        a, rooms = self.user(), [f"room {i}" for i in range(100)]
        a.pipeline([{"op": "join", "room": room} for room in rooms])
        chosen = random.Random(7).choices(rooms, [1 / n**2 for n in range(1, 101)], k=1000)
        texts = [str(i) for i in range(len(chosen))]
        a.pipeline([{"op": "post", "room": room, "text": text}
                    for room, text in zip(chosen, texts)])
        self.assertEqual(texts, self.user(a.account).due())

    def test_history_pages_back(self):
        a, b, c = self.user(), self.user(), self.user()
        for i in range(7):
            (a, b)[i % 2].send_all((b, a)[i % 2].name, [str(i)])
            c.send_all(a.name, ["aside"])
        pages, before = [], None
        while not pages or pages[-1]["more"]:
            pages.append(a.ok("history", limit=3, before=before, **{"with": b.name}))
            before = pages[-1]["messages"][0]["seq"]
        self.assertEqual([["4", "5", "6"], ["1", "2", "3"], ["0"]],
                         [[m["text"] for m in page["messages"]] for page in pages])
        first = pages[-1]["messages"][0]
        self.assertEqual((a.name, b.name), (first["from"], first["to"]))
        self.assertAlmostEqual(time.time(), first["time"] / 1000, delta=600)
        self.assertEqual(10, len(a.ok("history")["messages"]))
        self.assertEqual([], c.ok("history", **{"with": b.name})["messages"])

    def test_logout_ends_a_token_on_every_connection(self):
        a = self.user()
        same, sender = self.user(a.account), self.user()
        a.ok("logout")
        self.assertEqual("not logged in", same.error("history"))
        self.assertEqual("logged_out", same.event()["event"])
        sender.send_all(a.name, ["secret"])
        for client in a, same:
            self.assertEqual("not logged in", client.error("send", to=sender.name, text="x"))
            self.assertIn("unknown", client.error("resume", token=a.account.token))
            self.assertFalse(client.events)

    def test_a_connection_can_change_its_user(self):
        sender, a, b = self.user(), next(self.accounts), next(self.accounts)
        sender.send_all(a.name, ["for a"] * 300)
        sender.send_all(b.name, ["for b"])
        client = self.connect()
        client.pipeline([{"op": "resume", "token": account.token} for account in (a, b)])
        client.events.clear()
        client.name = b.name
        sender.send_all(a.name, ["for a"])
        self.assertEqual(["for b"], client.due())

    def test_presence(self):
        a, account = self.user(), next(self.accounts)
        self.assertFalse(a.ok("presence", name=account.name)["online"])
        first, second = self.user(account), self.user(account)
        first.close()
        self.assertTrue(a.ok("presence", name=account.name)["online"])
        second.close()
        wait_until(lambda: not a.ok("presence", name=account.name)["online"])

    def test_a_stalled_reader_loses_nothing_and_holds_up_nobody(self):
        a, stalled, other = self.user(), self.user(), self.user()
        texts = [f"{i:<50000}" for i in range(200)]
        a.send_all(stalled.name, texts)
        a.send_all(other.name, ["still here"])
        self.assertEqual(["still here"], other.texts(1))
        self.assertTrue(texts == stalled.due())

    def test_requests_are_cut_at_their_braces(self):
        a = self.user()
        texts = ["}", "{{", '"}', "\\", '\\\\"}{', "é😀", "]["]
        requests = [json.dumps({"id": i, "op": "send", "to": a.name, "text": text, "x": [{}]},
                               ensure_ascii=False, indent=i % 2 or None).replace("\n", "\r\n")
                    for i, text in enumerate(texts)]
        stream = ("\ufeff" + "".join(requests[:3]) + " \t\r\n\n".join(requests[3:])).encode()
        for size in 1, 7, len(stream):
            for start in range(0, len(stream), size):
                a.write(stream[start:start + size])
                time.sleep(0.0002)
            self.assertEqual([{"id": i, "ok": True} for i in range(len(texts))],
                             [a.reply() for _ in texts])
            self.assertEqual(texts, a.texts(len(texts)))

    def test_a_bad_request_gets_its_cause_and_the_next_is_served(self):
        a = self.user()
        for request, id, cause in [
                (b'{"id":7,"op":}', 7, "malformed JSON"),
                (b'{"id":7,"op":"ping","a":[1}', 7, "malformed JSON"),
                (b'{"id":7,"op":"ping\n', 7, "inside a string"),
                (b'{"id":7,"op":"pi\nng"}', 7, "inside a string"),
                (b'{"id":7 "op":"ping"}', 7, "malformed JSON"),
                (b'{"op":"\xff", "id" : 7}', 7, "invalid UTF-8"),
                (b'{"id":"x","a":{"id":8},"\\"id":9,}', "x", "malformed JSON"),
                (b'{"id":7,"op":"\xff"}', 7, "invalid UTF-8"),
                (b'{"id":7,"op":"\xc0\x80"}', 7, "invalid UTF-8"),
                (b'{"id":7,"op":"\xed\xa0\x80"}', 7, "invalid UTF-8"),
                (b'{"id":7,"op":"\\ud800"}', 7, "surrogate"),
                ('{"id":7,"op":"\\é"}'.encode(), 7, "malformed JSON"),
                (b"hello there\r\n", None, "malformed JSON"),
                (b"}", None, "malformed JSON"),
                (b'[{"op":"logout"}]', None, "JSON object"),
                (b'{"id":{},"op":"ping"}', None, '"id" must be'),
                (b"{}", None, '"op" is missing'),
                (b'{"id":"x","op":"dance"}', "x", 'unknown op "dance"'),
                (b'{"id":7,"op":"ack","seq":"1"}', 7, '"seq" must be an integer'),
                (b'{"id":7,"op":"history","limit":0}', 7, '"limit" must be an integer'),
                (b'{"id":7,"op":"send","to":[],"text":""}', 7, '"to" must be a string'),
                (b'{"id":7,"op":"join","room":""}', 7, '"room" is empty'),
                (b'{"id":7,"op":"join","room":"a\\u0000b"}', 7, "control character"),
                (b'{"id":7,"op":"join","room":"%s"}' % (b"r" * 65), 7, "64 bytes"),
                (b'{"id":7,"op":"send","to":"a","text":"%s"}' % (b"x" * 65537), 7, "65536 bytes")]:
            with self.subTest(request[:40]):
                a.write(request)
                reply = a.reply()
                self.assertEqual((id, False), (reply["id"], reply["ok"]))
                self.assertIn(cause, reply["error"])
                a.ok("presence", name="a")

    def test_valid_json_is_never_called_malformed(self):
        client = self.connect()
        for member, cause in [('"n":9223372036854775808', "number out of range"),
                              ('"n":-9223372036854775809', "number out of range"),
                              ('"n":1e400', "number out of range"),
                              ('"op":"ping"', "duplicate"),
                              ('"a\\u0000":1', "NUL")]:
            with self.subTest(member):
                client.write('{"id":7,"op":"ping",%s}' % member)
                reply = client.reply()
                self.assertEqual(7, reply["id"])
                self.assertRegex(reply["error"], rf"^unsupported JSON at byte \d+: .*{cause}")
        client.ok("ping", n=2**63 - 1)

    def test_only_a_whole_byte_order_mark_is_skipped(self):
        client = self.connect()
        for between, errors in [(b"\xef\xbb\xbf", 0), (b"\xef\xbb\xbf \xef\xbb\xbf", 0),
                                (b"\xef", 1), (b"\xbb", 1), (b"\xbf", 1), (b"\xef\xbb", 1),
                                (b"\xef\xbf\xbb", 1), (b"\xef\xbb\xbf\xbf", 1),
                                (b"\xef\xbb\n", 1)]:
            for pieces in [between], [bytes([byte]) for byte in between]:
                with self.subTest(pieces):
                    for piece in pieces:
                        client.write(piece)
                        time.sleep(0.003)
                    client.write('{"id":1,"op":"ping"}')
                    replies = list(iter(client.reply, {"id": 1, "ok": True}))
                    self.assertEqual(["malformed JSON"] * errors,
                                     [reply["error"].split(":")[0] for reply in replies])

    def test_a_forgotten_brace_does_not_swallow_the_next_request(self):
        client = self.connect()
        for unclosed, id in [('{"id":7,"op":"ping"\n', 7), ('{"id":7,"x":{"y":1}\r\n\r\n', 7),
                             ("{\n", None), ("[1,2\n", None)]:
            client.write(unclosed + '{"id":8,"op":"ping","x":\n{"y":[\n{},\n{}]}}')
            reply = client.reply()
            self.assertEqual((id, False), (reply["id"], reply["ok"]))
            self.assertIn("not closed", reply["error"])
            self.assertEqual({"id": 8, "ok": True}, client.reply())

    def test_a_request_past_a_limit_ends_its_connection(self):
        for tail, cause in [('"' + "x" * 2_000_000, "512 KiB"), ("[" * 100_000, "nest"),
                            ('{"a":' * 16, "nest"), ("[" + "1," * 2000, "1024 values")]:
            client = self.connect()
            with contextlib.suppress(OSError):  # the server takes the rest for only a second
                client.write('{"id":1,"op":"ping"}{"id":2,"x":' + tail)
            self.assertEqual({"id": 1, "ok": True}, client.reply())
            [reply] = client.rest()
            self.assertEqual(2, reply["id"])
            self.assertIn(cause, reply["error"])
        self.connect().ok("ping", x=json.loads("[" * 15 + "]" * 15))
