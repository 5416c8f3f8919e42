create or replace function kernel.gap_in(taken kernel.checkpoint)
returns text
language sql immutable
as $$
  select case
    when taken.is_expired then 'Some changes are older than checkpoints are kept.'
    when taken.closed_at is not null then taken.problem
    when taken.cause = 'call' then 'What one call changed has not been recorded yet.'
    else 'A restore was cut off. Running it again finishes it.'
  end
$$;

comment on function kernel.gap_in is 'Why a checkpoint''s rows are not all that happened, or null if they are.';
