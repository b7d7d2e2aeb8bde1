"""The built-in course: chapters as data, grading and the glossary. No Qt."""
