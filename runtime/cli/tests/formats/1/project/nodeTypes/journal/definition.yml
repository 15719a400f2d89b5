name: Journal
