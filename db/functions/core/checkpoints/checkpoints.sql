create or replace view kj.checkpoints as
select k.id, k.cause, k.folders, c.label as context, c.uid as context_id, k.turn_id, k.ask_id,
  k.prompt_id as prompt_block, other.label as other_context, k.created_at, k.closed_at, k.problem, k.is_expired,
  k.is_taken_back
from kernel.checkpoint k
left join kernel.context c on c.id = k.context_id
left join kernel.context other on other.id = k.other_context_id
where c.deleted_at is null or not k.is_expired;

comment on view kj.checkpoints is
  'Each occasion on which files changed. `problem` says what it failed to record, and `closed_at` is null while its '
  'call or restore is under way.';
