"""Embeds every detection with ResNet-18. From NVDEC to the model, nothing passes through the host.

usage: nvdec_to_pytorch.py WEIGHTS VIDEO DETECTIONS OUTPUT.npy

WEIGHTS is a state dict of torchvision's resnet18. Without a GPU it all runs on the CPU.
"""

import sys

import numpy as np
import torch
import torchvision

import gstcrops

if len(sys.argv) != 5:
    sys.exit(__doc__)
weights, video, detections, output = sys.argv[1:]

device = "cuda" if torch.cuda.is_available() else "cpu"
model = torchvision.models.resnet18()
model.load_state_dict(torch.load(weights, map_location="cpu", weights_only=True))
model.fc = torch.nn.Identity()
model.eval().to(device)

# batch-size keeps the shapes few, for each of which cuDNN has to choose its kernels.
reader = gstcrops.read(
    f"filesrc location={gstcrops.quote(video)} ! decodebin"
    f" ! roiattach location={gstcrops.quote(detections)}"
    f" ! cudacropresize backend={device} width=128 height=256 normalize=imagenet batch-size=8"
)
embeddings = [torch.empty(0, 512, device=device)]
with torch.inference_mode():
    for batch in reader:
        if len(batch) > 0:
            embeddings.append(model(torch.from_dlpack(batch))[: len(batch)])

np.save(output, torch.cat(embeddings).cpu().numpy())
for name in ("backend", "crops", "bytes-uploaded", "bytes-downloaded"):
    print(name, reader.stats[name])
