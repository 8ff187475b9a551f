"""A library's web server on loopback, whose answers a test decides, and the manifests and METS files on it."""

import io
import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image

from fakes import bars


class Library(ThreadingHTTPServer):
    """`files` has bytes, or a function of the request, by path. A list of those gives one answer after the other."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Request)
        self.url, self.files, self.asked = f"http://127.0.0.1:{self.server_port}", {}, []
        self.delay, self.busy, self.most, self.lock = 0, 0, 0, threading.Lock()

    def paths(self, part=""):
        return [path for path, _ in self.asked if part in path]

    def add(self, path, content):
        self.files[path] = json.dumps(content).encode() if isinstance(content, dict) else content
        return self.url + path

    def add_folder(self, folder):
        for path in filter(lambda path: path.is_file(), folder.rglob("*")):
            self.add(f"/{path.relative_to(folder)}", path.read_bytes())


class Request(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        with server.lock:
            server.asked.append((self.path, time.monotonic()))
            server.busy += 1
            server.most = max(server.most, server.busy)
        time.sleep(server.delay)
        with server.lock:
            server.busy -= 1
        found = server.files.get(self.path, answer(404))
        if isinstance(found, list):
            found = found.pop(0) if len(found) > 1 else found[0]
        with suppress(OSError):
            (found if callable(found) else answer(200, found))(self)

    def log_message(self, *_):
        pass


def answer(status, body=b"", **headers):
    def send(request):
        request.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            if value is not None:
                request.send_header(name.replace("_", "-"), value)
        request.end_headers()
        request.wfile.write(body)

    return send


@contextmanager
def library():
    with Library() as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


def png(count=3):
    Image.fromarray(bars(count)).save(content := io.BytesIO(), "png")
    return content.getvalue()


def manifest(server, counts, version=3, size=(200, 300), name="book"):
    """Puts the images on the server. Page n has the image service /image/n."""
    canvases, (width, height) = [], size
    for number, count in enumerate(counts, 1):
        service, canvas = f"{server.url}/image/{number}", f"{server.url}/canvas/{number}"
        image = server.add(f"/image/{number}/full/{'max' if version == 3 else 'full'}/0/default.jpg", png(count))
        sizes = {"width": width, "height": height}
        if version == 3:
            body = {"id": image, "type": "Image", "service": [{"id": service, "type": "ImageService3"}], **sizes}
            own = {"id": canvas, "label": {"none": [f"{number}r"]}, "items": [{"items": [{"body": body}]}]}
        else:
            resource = {"@id": image, "@type": "dctypes:Image", "service": {"@id": service}, **sizes}
            own = {"@id": canvas, "label": f"{number}r", "images": [{"resource": resource}]}
        canvases.append(own | sizes)
    entries = {"Verfasser": "Laube, Heinrich", "Date": "<span>1837</span>", "Binding": "Calf & <gilt>."}
    last = f"{server.url}/canvas/{len(counts)}"
    if version == 3:
        content = {
            "type": "Manifest",
            "label": {"de": ["Das junge Europa"]},
            "metadata": [{"label": {"de": [key]}, "value": {"none": [text]}} for key, text in entries.items()],
            "rights": "http://creativecommons.org/publicdomain/mark/1.0/",
            "items": canvases,
            "structures": [{"type": "Range", "label": {"de": ["Ende"]}, "items": [{"id": last, "type": "Canvas"}]}],
        }
    else:
        content = {
            "@type": "sc:Manifest",
            "label": [{"@language": "de", "@value": "Das junge Europa"}],
            "metadata": [{"label": key, "value": text} for key, text in entries.items()],
            "license": "http://creativecommons.org/publicdomain/mark/1.0/",
            "sequences": [{"canvases": canvases}],
            "structures": [{"@id": "r1", "label": "Ende", "canvases": [last], "ranges": ["r1"]}],
        }
    return server.add(f"/iiif/{name}/manifest.json", content)


def catalogue(**groups):
    """A catalogue's METS with a location for each page in each group."""
    types = {"FULLTEXT": "text/xml"}
    files = "".join(
        f'<fileGrp USE="{use}">'
        + "".join(
            f'<file ID="{use}{n}" MIMETYPE="{types.get(use, "image/png")}">'
            f'<FLocat LOCTYPE="URL" xlink:href="{href}"/></file>'
            for n, href in enumerate(hrefs, 1)
        )
        + "</fileGrp>"
        for use, hrefs in groups.items()
    )
    numbers = range(1, max(map(len, groups.values())) + 1)
    pages = "".join(
        f'<div ID="PHYS_{n}" TYPE="page" ORDER="{n}" ORDERLABEL="{"i" * n}">'
        + "".join(f'<fptr FILEID="{use}{n}"/>' for use in groups if n <= len(groups[use]))
        + "</div>"
        for n in numbers
    )
    return f"""<mets xmlns="http://www.loc.gov/METS/" xmlns:xlink="http://www.w3.org/1999/xlink">
    <dmdSec ID="DMD"><mdWrap MDTYPE="MODS"><xmlData><mods xmlns="http://www.loc.gov/mods/v3">
      <titleInfo><title>Postilla</title></titleInfo><name><namePart>Muster, Johann</namePart></name>
      <originInfo><dateIssued encoding="w3cdtf" keyDate="yes">1640</dateIssued></originInfo>
      <identifier type="urn">urn:x-test:1</identifier></mods></xmlData></mdWrap></dmdSec>
    <amdSec ID="A"><rightsMD ID="R"><mdWrap MDTYPE="OTHER" OTHERMDTYPE="DVRIGHTS"><xmlData>
      <rights xmlns="http://dfg-viewer.de/"><owner>Town library</owner><license>pdm</license></rights>
    </xmlData></mdWrap></rightsMD></amdSec>
    <fileSec>{files}</fileSec>
    <structMap TYPE="LOGICAL"><div ID="LOG" TYPE="Monograph" DMDID="DMD" ADMID="A">
      <div ID="PREFACE" TYPE="preface" LABEL="Vorrede"/></div></structMap>
    <structMap TYPE="PHYSICAL"><div ID="VOLUME" TYPE="physSequence">{pages}</div></structMap>
    <structLink><smLink xlink:from="LOG" xlink:to="VOLUME"/><smLink xlink:from="PREFACE" xlink:to="PHYS_1"/>
    </structLink></mets>""".encode()


def alto(text="Wort", image="scan.png"):
    """As another tool writes it."""
    box = 'HPOS="20" VPOS="20" WIDTH="160" HEIGHT="12"'
    return f"""<alto xmlns="http://www.loc.gov/standards/alto/ns-v2#"><Description>
    <MeasurementUnit>pixel</MeasurementUnit><sourceImageInformation><fileName>{image}</fileName>
    </sourceImageInformation></Description><Layout><Page ID="p" WIDTH="200" HEIGHT="300" PHYSICAL_IMG_NR="1">
    <PrintSpace><TextBlock ID="b" {box}><TextLine {box}><String CONTENT="{text}" {box}/></TextLine></TextBlock>
    </PrintSpace></Page></Layout></alto>""".encode()
