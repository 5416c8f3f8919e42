create or replace function kernel.refuse_request(turn kernel.turn, casting kernel.casting, tokens bigint)
returns void
language plpgsql
as $$
declare
  model text := casting.backend || '/' || casting.model;
  refusal text := (
    select c.error from kernel.model_call c where c.id = turn.model_call_id and c.stop_reason = 'too_large'
  );
begin
  -- Limits that leave no room at all may have been misread, and must not stop the next turn from trying.
  delete from kernel.model_fact f
  where (f.backend_id, f.model, f.source) = (casting.backend_id, casting.model, 'refusal');
  perform kernel.end_turn(
    turn, 'failed',
    coalesce(
      'even the smallest request is too large: ' || refusal,
      format(
        'the tools and instructions need about %s tokens, and the window of %s holds %s', tokens, model,
        casting.context_window
      )
    ),
    format(
      'use a larger model, or offer fewer tools with `kj binding`; if the window is larger than that, say so with '
      '`kj model set %s --window N`', model
    )
  );
end $$;

comment on function kernel.refuse_request is 'Fail a turn whose request cannot be made small enough.';
