create or replace view kj.comparisons as
select board.label as try_label, board.uid as try_id, one.label as a, other.label as b, winner.label as winner, k.reason,
  k.turn_id
from kernel.comparison k
join kernel.context board on board.id = k.try_id
join kernel.context one on one.id = k.first_id
join kernel.context other on other.id = k.second_id
left join kernel.context winner on winner.id = k.winner_id;

comment on view kj.comparisons is
  'Each pair of attempts that a judge was shown. With no `winner`, `reason` says why, and is null while it thinks.';
