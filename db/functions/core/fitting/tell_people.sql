create or replace function kernel.tell_people(turn kernel.turn, news text)
returns bigint
language sql
as $$
  select kernel.add_block(
    turn.context_id, turn.performer_id, 'system', 'notification', news, detail => '{"aside": "fit"}'
  )
$$;

comment on function kernel.tell_people is
  'Say how a turn''s request was made to fit, in a block that no model is sent.';
