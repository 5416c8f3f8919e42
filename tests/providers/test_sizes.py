import pytest

from kaijutsu.providers.sizes import blames_an_image, excess_in
from kaijutsu.types.messages import Excess

VLLM = "'max_tokens' or 'max_completion_tokens' is too large: 32000. This model's maximum context length is 32768"
OPENAI = "This model's maximum context length is 8192 tokens. However,"


@pytest.mark.parametrize(
    ("status", "said", "excess"),
    [
        (400, "prompt is too long: 213462 tokens > 200000 maximum", ("tokens", 200_000, 213_462)),
        (
            400,
            "input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000",
            ("tokens", 200_000, 188_240),
        ),
        (400, f"{OPENAI} your messages resulted in 8545 tokens.", ("tokens", 8192, 8545)),
        (
            400,
            f"{OPENAI} you requested 9000 tokens (1000 in the messages, 8000 in the completion)",
            ("tokens", 8192, 1000),
        ),
        (
            400,
            f"{OPENAI} you requested about 9000 tokens (7000 of text input, 2000 in the output)",
            ("tokens", 8192, 7000),
        ),
        (
            400,
            f"{VLLM} tokens and your request has 1500 input tokens (32000 > 32768 - 1500).",
            ("tokens", 32_768, 1500),
        ),
        (
            400,
            "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)",
            ("tokens", 1_048_575, 1_196_265),
        ),
        (
            400,
            "This model's maximum prompt length is 131072 but the request contains 537812 tokens",
            ("tokens", 131_072, 537_812),
        ),
        (
            400,
            "request (9001 tokens) exceeds the available context size (8192 tokens), try increasing it",
            ("tokens", 8192, 9001),
        ),
        (
            400,
            "Prompt contains 40,000 tokens, too large for model with 32,768 maximum context length",
            ("tokens", 32_768, 40_000),
        ),
        (400, "prompt token count of 140000 exceeds the limit of 128000", ("tokens", 128_000, 140_000)),
        (
            422,
            "`inputs` tokens + `max_new_tokens` must be <= 4096. Given: 5000 `inputs` tokens",
            ("tokens", 4096, 5000),
        ),
        (400, "Range of input length should be [1, 30720]", ("tokens", 30_720)),
        (400, "Your request exceeded model token limit: 262144", ("tokens", 262_144)),
        (
            429,
            "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 41000.",
            ("tokens", 30_000),
        ),
        (
            413,
            "Request too large for model `x` on tokens per minute (TPM): Limit 6000, Requested 9000",
            ("tokens", 6000),
        ),
        (200, "Your input exceeds the context window of this model.", ("tokens",)),
        (400, "Input is too long for requested model.", ("tokens",)),
        (400, "Please reduce the length of the messages or completion.", ("tokens",)),
        (500, "Context size has been exceeded.", ("tokens",)),
        (400, "The conversation is too long", ("tokens",)),
        (413, "Request exceeds the maximum size", ("bytes",)),
        (413, "<html>\n<title>413 Request Entity Too Large</title>", ("bytes",)),
        (413, "", ("bytes",)),
        (400, "Request payload size exceeds the limit: 20971520 bytes.", ("bytes",)),
        (400, "max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens", ("reply", 8192)),
        (400, "max_tokens is too large: 32000. This model supports at most 16384 completion tokens", ("reply", 16_384)),
        (400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", ("reply", 8192)),
        (
            400,
            "`max_tokens` must be less than or equal to `8192`, the maximum is less than the `context_window`",
            ("reply", 8192),
        ),
        (400, "too much media: 0 document pages + 101 images > 100", ("images", 100)),
        (400, "At most 4 image(s) may be provided in one prompt.", ("images", 4)),
        (400, "image dimensions exceed max allowed size for many-image requests: 2000 pixels", ("images",)),
        (400, "Exceeded maximum number of images (50) allowed in the request.", ("images", 50)),
        (400, "Invalid content type. image_url is only supported by certain models.", ("images", 0)),
        (400, "messages[1].content must be a string", ("images", 0)),
        (400, "invalid params, context window exceeds limit (2013)", ("tokens",)),
        (400, "Prompt exceeds max length", ("tokens",)),
        (400, f"{OPENAI} your prompt contains at least 769 input tokens", ("tokens", 8192)),
        (400, "Your text and completion tokens exceed the context window of 8192", ("tokens", 8192)),
        (400, "Prompt too large", ("tokens",)),
        (400, "Input length 9000 exceeds the maximum allowed input length of 8192 tokens", ("tokens", 8192)),
        (400, "max_tokens must be at least 1, got -53.", ("tokens",)),
        (400, "max_tokens=32000 cannot be greater than max_model_len=max_total_tokens=8192.", ("tokens", 8192)),
        (400, "too many total text bytes: 9437184 > 9000000", ("bytes",)),
        (400, "The maximum tokens you requested exceeds the model limit of 8192.", ("reply", 8192)),
        (400, "Requested output tokens exceed the limit of 4096", ("reply", 4096)),
        (400, "unknown variant `image_url`, expected `text`", ("images", 0)),
        (404, "No endpoints found that support image input", ("images", 0)),
        (500, "image input is not supported - hint: you may need to provide the mmproj", ("images", 0)),
        (400, "qwen is not a multimodal model", ("images", 0)),
    ],
)
def test_a_refusal_for_size_is_known_in_any_providers_words(status, said, excess):
    assert excess_in(status, "invalid_request_error", said) == Excess(*excess)


def test_an_errors_code_is_enough():
    assert excess_in(400, "context_length_exceeded", "no") == Excess("tokens")


@pytest.mark.parametrize(
    ("status", "said"),
    [
        (429, "Too many tokens, please wait before trying again."),
        (429, "This request would exceed the rate limit of 30,000 input tokens per minute."),
        (400, "Too many tokens per day"),
        (402, "This request requires more credits, or fewer max_tokens. You requested up to 32000 tokens"),
        (400, "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."),
        (400, "`max_tokens` must be greater than `thinking.budget_tokens`"),
        (400, "Invalid 'messages[3].tool_calls[0].id': string too long. Expected a string with maximum length 40"),
        (400, "Your credit balance is too low to access the API."),
        (500, "context deadline exceeded"),
        (500, "CUDA out of memory while allocating context size 4096"),
        (503, "Vision backend overloaded"),
        (400, "Invalid schema for function 'resize_image': 'oneOf' is not supported"),
        (503, "This provisioned deployment is at a new revision"),
    ],
)
def test_other_refusals_shrink_nothing(status, said):
    assert excess_in(status, None, said) is None


@pytest.mark.parametrize(
    "said",
    [
        "Could not process image",
        "Invalid image data",
        "The file is not a valid image",
        "You uploaded an unsupported image. Please make sure your image has one of the following formats: png",
        "The image length and width do not meet the model restrictions. [height:1 must be larger than 10]",
        "Your input image may contain content that is not allowed by our safety system.",
        "messages.1.content.0.image.source.base64: image exceeds 5 MB maximum: 5316852 bytes > 5242880 bytes",
        "At least one of the image dimensions exceed max allowed size: 1000 pixels",
    ],
)
def test_one_bad_image_is_no_limit_of_the_models(said):
    assert excess_in(400, None, said) is None and blames_an_image(said, is_certain=True)
