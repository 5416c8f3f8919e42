create or replace function kernel.refuse_reply(booked kernel.booking, verdict text, why text)
returns void
language plpgsql
as $$
begin
  update kernel.booking set outcome = verdict, problem = why
  where chair_id = booked.chair_id and phrase = booked.phrase;
  perform kernel.add_error(
    booked.context_id, format('phrase %s was not played: %s', booked.phrase, why),
    'its last good phrase plays instead, or silence', jsonb_build_object('phrase', booked.phrase, 'outcome', verdict)
  );
end $$;

comment on function kernel.refuse_reply is 'Record why a booking gave no music, and say so in its locked context.';
