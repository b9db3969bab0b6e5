"""Presidio on the texts of a JSON file, in its own environment. Prints spans and CPU seconds."""

import json
import sys
import time
from pathlib import Path

import tldextract
from presidio_analyzer import AnalyzerEngine

# Its bundled list of suffixes, or it would try to download one.
tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)


def main():
    engine, answers = AnalyzerEngine(), {}
    engine.analyze("Ann Lee wrote to ann@example.org.", "en")
    for name, texts in json.loads(Path(sys.argv[1]).read_text()).items():
        started = time.process_time()
        spans = [[(hit.start, hit.end) for hit in engine.analyze(text, "en")] for text in texts]
        answers[name] = spans, time.process_time() - started
    print(json.dumps(answers))


if __name__ == "__main__":
    main()
