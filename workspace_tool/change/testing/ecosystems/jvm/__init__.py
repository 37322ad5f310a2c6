"""What Maven and Gradle share. Either can link a library that the other builds."""
