# Stands in for a model. Like any agent it reads a prompt, edits its work tree and prints a result.
set -eu
prompt=$(cat)
demo=$(dirname "$0")

# Two agents wait for each other, so that both have begun before either's work lands.
meet() {
	touch "$demo/state/$TASKBOARD_TASK"
	until [ -e "$demo/state/$1" ]; do sleep 0.1; done
}

case $TASKBOARD_TASK:$prompt in
rye:* | plum:*)
	if grep -q '^<<<<<<<' prices.txt; then
		prices=$(grep '^[a-z]' prices.txt | sort -u)
		echo "$prices" >prices.txt
		echo "Resolved the conflict in prices.txt: the shop sells both rye and plum."
	elif [ "$TASKBOARD_TASK" = rye ]; then
		meet plum
		echo "rye 4" >>prices.txt
		echo "Added rye at 4."
	else
		meet rye
		echo "plum 6" >>prices.txt
		echo "Added plum at 6."
	fi
	;;
total:*"two cakes cost 10"*)
	echo 'for item; do grep "^$item " prices.txt; done | awk "{ sum += \$2 } END { print sum }"' >total.sh
	echo "Mended the failed test: total.sh now adds up every item."
	;;
total:*)
	echo 'for item; do grep "^$item " prices.txt; done | awk "{ sum = \$2 } END { print sum }"' >total.sh
	echo "Added total.sh."
	;;
raise:*)
	prices=$(sed 's/^bread 3$/bread 4/' prices.txt)
	echo "$prices" >prices.txt
	echo "Bread now costs 4."
	;;
*)
	echo "This script knows only the demo's tasks. Register a real agent with: taskboard agent add" >&2
	exit 1
	;;
esac
