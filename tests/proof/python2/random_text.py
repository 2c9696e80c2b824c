"""Random Python 2 programs. Each sends strings through TensorFlow or a file, and then uses them."""

import random
import textwrap

WORDS = ["rain", "Falls", "snow", "a", "42", "x.wav", "<s>", "café", "École", "雨", "1\u00a0½", "ñ"]
# A record of raw bytes may well look like text.
RAW = [b"ABCD", b"\xc3\xa9\xc3\xa9", b"\0\0\0\0", b"a b\n", b"\xff\xfe\x80\x01", b"\xe9t\xe9!"]
HEADER = """\
# coding: utf-8
import base64, collections, csv, gzip, hashlib, io, json, math, os, pickle, re, struct
from collections import Counter
from StringIO import StringIO
import numpy as np
import tensorflow as tf
"""

# Each makes `got` from `given`, a list of strings.
ANY_WAYS = [
    "got = list(sess.run(tf.constant(given)))",
    "got = [sess.run(tf.constant(s)) for s in given]",
    "got = tf.constant([given]).eval(session=sess)[0].tolist()",
    "fed = tf.placeholder(tf.string)\n"
    "got = [sess.run({'s': tf.identity(fed)}, {fed: s})['s'] for s in given]",
    "fed = tf.placeholder(tf.string, [None])\ngot = sess.run([fed + ''], {fed: given})[0]",
    "got = []\ndef keep(s):\n    got.append(s)\n    return 0\n"
    "for s in given:\n    sess.run(tf.py_func(keep, [s], tf.int64))",
    "got = sess.run(tf.py_func(lambda row: [list(row)], [tf.constant(given)], [tf.string]))[0]",
    "got = [sess.run(tf.py_func(lambda s: s, [s], tf.string)) for s in given]",
    "def source():\n    for s in given:\n        yield s\n"
    "data = tf.data.Dataset.from_generator(source, tf.string, []).batch(len(given))\n"
    "got = sess.run(data.make_one_shot_iterator().get_next())",
    "data = tf.data.Dataset.from_tensor_slices(given).make_one_shot_iterator().get_next()\n"
    "got = [sess.run(data) for _ in given]",
    "feature = tf.train.Feature(bytes_list=tf.train.BytesList(value=given))\n"
    "example = tf.train.Example(features=tf.train.Features(feature={'k': feature}))\n"
    "again = tf.train.Example.FromString(example.SerializeToString())\n"
    "got = again.features.feature['k'].bytes_list.value",
    "with tf.python_io.TFRecordWriter('r') as writer:\n    for s in given:\n"
    "        example = tf.train.Example()\n"
    "        example.features.feature['k'].bytes_list.value.append(s)\n"
    "        writer.write(example.SerializeToString())\n"
    "got = []\nfor record in tf.python_io.tf_record_iterator('r'):\n"
    "    example = tf.train.Example()\n    example.ParseFromString(record)\n"
    "    got.extend(example.features.feature['k'].bytes_list.value)",
    "with tf.python_io.TFRecordWriter('r') as writer:\n    for s in given:\n"
    "        writer.write(s)\ngot = list(tf.python_io.tf_record_iterator('r'))",
    "got = [base64.b64decode(base64.b64encode(s)) for s in given]",
    "got = [s.encode('hex').decode('hex') for s in given]",
]
LINE_WAYS = [
    *(
        f"with {writer} as out:\n    for s in given:\n        {writing}\n"
        f"got = [line.rstrip('\\n') for line in {reader}]"
        for writer, writing, reader in [
            ("open('t', 'wb')", "out.write(s + '\\n')", "open('t')"),
            ("open('t', 'w')", "print >>out, s", "open('t', 'rb')"),
            ("open('t', 'wb')", "print >>out, s", "tf.gfile.GFile('t', 'rb')"),
            ("tf.gfile.Open('t', 'w')", "out.write('%s\\n' % s)", "tf.gfile.Open('t')"),
            ("gzip.open('t', 'w')", "out.write(s + '\\n')", "gzip.open('t').readlines()"),
        ]
    ),
    "open('t', 'w').write('\\n'.join(given))\ngot = open('t', 'rb').read().split('\\n')",
    "with open('t', 'wb') as out:\n    csv.writer(out).writerow(given)\n"
    "got = sess.run(tf.constant(csv.reader(open('t', 'rb')).next()))",
    "pickle.dump([s.decode('utf-8') for s in given], open('p', 'w'))\n"
    "got = [s.encode('utf-8') for s in pickle.load(open('p'))]",
    "out = StringIO()\nout.write('|'.join(given))\ngot = out.getvalue().split('|')",
    "got = sess.run(tf.string_split(['|'.join(given)], '|')).values",
]
# Each prints something of `got`.
TEXT_USES = [
    "print [VOCABULARY.get(w, -1) for s in got for w in s.split()]",
    "print [w in VOCABULARY for w in got[0].split(' ')], got[-1] == given[-1], got[0] != 'rain'",
    "print ['rain' in s for s in got], [s in ('a', 'snow') for s in got]",
    "print ' | '.join(got), '%s!' % got[0], '<{}>'.format(got[-1]), str(got[0])",
    "for s in got:\n    print s.lower(), s.upper(), s.strip('a '), s.replace('.wav', '.npy')",
    "print '/'.join(sorted(got)), max(got), got[0] + '.' + got[-1], 'x' + got[0]",
    "print [len(s.decode('utf-8')) for s in got], got[0].decode('utf8').upper().encode('utf8')",
    "print [s.startswith(('r', 'c')) for s in got], [s.isdigit() for s in got]",
    "print ','.join(re.sub(r'[aeiou]+', '_', s) for s in got), json.dumps(list(got))",
    "path = os.path.join('.', got[0].split()[0] + '.txt')\nopen(path, 'w').write(got[-1])\n"
    "print os.path.basename(path), open(path).read()",
    "counts = Counter(w for s in got for w in s.split())\n"
    "print ' '.join('%s:%d' % pair for pair in counts.most_common(5))",
    "ids = {}\nfor s in got:\n    for w in s.split():\n        ids.setdefault(w, len(ids))\n"
    "print ids.values(), ' '.join(ids)",
    "print ' '.join(list(set(w for s in got for w in s.split())))",
    "print [hash(s) % 97 for s in got], (np.array(list(got)) == got[0]).tolist()",
    "print [s.translate(None, 'aeiou<>') == s for s in got], got[0].partition(' ')[2]",
]
ANY_USES = [
    "print [np.frombuffer(s, np.uint8).tolist() for s in got]",
    "print [np.fromstring(s, dtype=np.uint8).sum() for s in got], list(bytearray(got[0]))",
    "print [hashlib.md5(s).hexdigest()[:6] for s in got], base64.b64encode(got[0])",
    "print [struct.unpack('<B', s[:1])[0] for s in got], len(io.BytesIO(got[-1]).read())",
    "with open('o', 'wb') as out:\n    for s in got:\n        out.write(s)\n"
    "print np.fromfile('o', np.uint8).tolist()",
    "print [sess.run(tf.decode_raw(s, tf.uint8)).tolist() for s in got]",
    "fed = tf.placeholder(tf.string)\n"
    "print sess.run(tf.strings.length(fed), {fed: got[0] + got[-1]})",
    "print [a == b for a, b in zip(got, given)], len(set(got)), got[0].encode('hex')",
]
# Each stands alone, with a list of integers.
NUMBER_USES = [
    "print Counter(numbers).values(), Counter(numbers).most_common(2)",
    "groups = collections.defaultdict(list)\nfor i, n in enumerate(numbers):\n"
    "    groups[n].append(i)\nprint [groups[n][0] for n in groups], groups.keys()",
    "print list(set(numbers)), {n: n * n for n in numbers}.items()",
    "print dict(zip(zip(numbers, numbers[1:]), numbers)).values()",
    "print {n / 4. for n in numbers}.__len__(), [k for k in {n / 4.: 0 for n in numbers}]",
    "batches = math.ceil(len(numbers) / 4.)\nprint batches, [n / batches for n in (0, 300)][0]",
    "def pairs(items):\n    while True:\n        yield items.next(), next(items)\n"
    "print list(pairs(iter(numbers)))",
    "items = iter(numbers)\nprint list(next(items) for _ in xrange(99))",
    "numbers.extend(map(abs, numbers))\nprint np.array(map(float, numbers)).shape",
    "best = None\nfor n in numbers:\n    if n > best:\n        best = n\nprint best / 2",
]


def random_program(seed):
    rng = random.Random(seed)
    vocabulary = ", ".join(f"'{word}': {rng.randrange(99)}" for word in rng.sample(WORDS, 8))
    parts = [HEADER, f"VOCABULARY = {{{vocabulary}}}\nsess = tf.Session()\n"]
    for index in range(4):
        given, ways, uses = (_raw if rng.random() < 0.3 else _sentences)(rng)
        steps = [f"given = {given}", rng.choice(ways)]
        steps += ["given = list(got)", rng.choice(ways)] * (rng.random() < 0.3)
        parts.append(_placed(rng, index, "\n".join([*steps, *rng.sample(uses, 3)])))
    reach = rng.choice([6, 40, 5000])
    numbers = [rng.randrange(-2, reach) for _ in range(rng.randint(3, 30))]
    parts.append(_placed(rng, 4, "\n".join([f"numbers = {numbers}", *rng.sample(NUMBER_USES, 3)])))
    return {"main.py": "\n".join(parts)}


def _sentences(rng):
    lines = (" ".join(rng.choices(WORDS, k=rng.randint(1, 5))) for _ in range(rng.randint(1, 4)))
    given = ", ".join(f"'{line}'" for line in lines)
    # Python 2 hashed a literal's bytes, so these come out of TensorFlow first.
    return f"list(sess.run(tf.constant([{given}])))", ANY_WAYS + LINE_WAYS, TEXT_USES + ANY_USES


def _raw(rng):
    rows = [list(rng.choice([*RAW, rng.randbytes(4)])) for _ in range(rng.randint(1, 4))]
    return f"[np.uint8(row).tostring() for row in {rows}]", ANY_WAYS, ANY_USES


def _placed(rng, index, code):
    """At the top level, in a function or in a method."""
    return rng.choice(
        [
            f"{code}\n",
            f"def part{index}():\n{textwrap.indent(code, '    ')}\npart{index}()\n",
            f"class Part{index}(object):\n    def run(self):\n{textwrap.indent(code, ' ' * 8)}\n"
            f"Part{index}().run()\n",
        ]
    )
