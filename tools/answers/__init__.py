"""Whether another system's answer is a success. Many refuse inside an HTTP 200, or with exit code 0."""
