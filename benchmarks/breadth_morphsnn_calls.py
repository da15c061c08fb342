"""The breadth benchmark's cases for morphsnn's calls, but for those that a command only wraps."""

import pickle

import safetensors.torch

import breadth_samples as samples
import morphsnn
from breadth_cases import Cases, Work, reading_bytes
from breadth_jobs import Call, Trial
from breadth_morphsnn import ROBUSTNESS_PASSES
from breadth_samples import forward, trained
from workloads import Workload

CASES = Cases()


def of_size(work: Work) -> tuple[morphsnn.Classifier, str]:
    """The paper's DVS-Gesture model, widened until it has `scale` times the weights."""
    stage = morphsnn.StageConfig(width=4 * round(8 * work.scale**0.5))
    model = morphsnn.create_model("dvs-gesture", classes=2, stages=(stage,) * 3)
    weights = sum(each.numel() for each in model.parameters())
    return morphsnn.Classifier(
        model, ["a", "b"], morphsnn.Framing(128, 128)
    ), f"{weights:,} weights"


@CASES.add("morphsnn.Classifier.save")
def save(work: Work) -> Trial:
    (classifier, words), path = of_size(work), work.fresh("model.safetensors")
    weights = {name: each.contiguous() for name, each in classifier.model.state_dict().items()}
    peer = Call(lambda: safetensors.torch.save_file(weights, path), "safetensors")
    return Trial(words, Call(lambda: classifier.save(path, overwrite=True)), [peer])


@CASES.add("morphsnn.load")
def load(work: Work) -> Trial:
    classifier, words = of_size(work)
    path = classifier.save(work.fresh("model.safetensors"))
    peer = Call(lambda: safetensors.torch.load(path.read_bytes()), "safetensors")
    return Trial(words, Call(lambda: morphsnn.load(path)), [peer])


@CASES.add("morphsnn.Classifier.predict")
def predict(work: Work) -> Trial:
    run, files = trained(work.usual), samples.held_out(work.usual)[: 20 * work.scale]
    classifier = morphsnn.load(run)
    frames = samples.random_frames(classifier, 1)
    plain = Call(lambda: classifier.logits(frames), "forward passes, one by one", len(files))
    ours = Call(lambda: [classifier.predict(file) for file in files])
    return Trial(f"{len(files)} recordings of 16×16", ours, [reading_bytes(*files), plain])


@CASES.add("morphsnn.evaluate, CIFAR's batches")
def evaluate_batches(work: Work) -> Trial:
    run, folder, tested = samples.image_run(work), samples.cifar_batches(work), 50 * work.scale
    batches = sorted(folder.glob("*/*_batch*"))

    def evaluate() -> None:
        for path in batches:  # Or else it would remember them from the last call.
            path.touch()
        morphsnn.evaluate(run, folder)

    peer = Call(lambda: [pickle.loads(path.read_bytes()) for path in batches], "the C unpickler")
    words = f"{100 * tested:,} training images and {tested} for the test"
    return Trial(words, Call(evaluate), [peer, forward(run, tested)])


@CASES.add("morphsnn.robustness")
def robustness(work: Work) -> Trial:
    run, data, drawn = trained(work.usual), samples.recordings(work.usual), 10 * work.scale
    ours = Call(lambda: morphsnn.robustness(run, data, samples=drawn))
    return Trial(f"{drawn} recordings of 16×16", ours, [forward(run, ROBUSTNESS_PASSES * drawn)])


@CASES.add("morphsnn.MorphSNN.forward")
def network(work: Work) -> Trial:
    workload = Workload(batch=work.scale, training=False)
    plain = [Call(workload.convolutions(), "its convolutions alone")]
    return Trial(f"DVS-Gesture's model, batch {work.scale}", Call(workload.ours()), plain)
