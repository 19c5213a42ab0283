#!/bin/sh
# Record every run behind the published comparison, most useful first. Jobs that results.csv has are
# skipped, so stop it at any time and start it again. Nothing else may run on the machine meanwhile.
#
# Usage: benchmarks/record.sh MANIFEST [STAGE...]
# WORK names the folder for logs and test predictions; RESULTS, another results file.
# slower-processor.csv (core-minute) and faster-processor.csv (best-minute) were recorded on other machines.
set -eu

manifest=${1:?usage: record.sh MANIFEST [STAGE...]}
shift
results=${RESULTS:-$(dirname "$0")/results.csv}
work=${WORK:-${XDG_CACHE_HOME:-$HOME/.cache}/tabwright/bench}

# Chosen before any run: four tables of each task type, from 846 to 327,346 rows and 5 to 376 columns.
stopping=credit-g,vehicle,concrete,adult,wine-quality-white,miami_housing
core=$stopping,phoneme,mfeat-factors,mercedes,amazon_employee_access,connect-4,flights
thirds=concrete,wine-quality-white,amazon_employee_access,flights  # every third of the core, by rows
peers=AutoGluon_B,AutoGluon_v150,FLAML,AutoGluon_medium
baselines=constantpredictor,RandomForest,TunedRandomForest
others=H2O,LightAutoML,MLJAR,TPOT,AutoGluon_HQ,AutoGluon_HQIL,AutoGluon_FIFTIL
others=$others,autosklearn,autosklearn2,GAMA,FEDOT,NaiveAutoML

bench() {
    tabwright bench run "$manifest" --cores 2 --out "$results" --work "$work" "$@"
}

[ $# -gt 0 ] || set -- core-peers core-ours all-ours all-peers core-others core-long stopping ours-long
for stage; do
    case $stage in
        core-peers) bench -t $core --time 60 -f $peers ;;
        core-ours) bench -t $core --time 6,60 -f Tabwright && bench -t $core --time 60 -f $baselines ;;
        core-minute) bench -t $core --time 60 -f Tabwright ;;
        best-minute) bench --time 60 -f AutoGluon_B ;;
        all-ours) bench --time 6,60 -f Tabwright && bench --time 60 -f $baselines ;;
        all-peers) bench --time 60 -f $peers ;;
        core-others) bench -t $core --time 60 -f $others ;;
        core-long) bench -t $core --time 600 -f AutoGluon_B,constantpredictor ;;
        stopping) bench -t $stopping --time 30,120 -f AutoGluon_B,FLAML --early-stopping both ;;
        ours-long)
            bench -t $core --time 300 -f Tabwright --early-stopping both
            bench -t $thirds --time 600 -f Tabwright --early-stopping off ;;
        *) echo "Unknown stage: $stage" >&2; exit 2 ;;
    esac
done
