create or replace function kernel.describe_confinement(approved kernel.ask)
returns jsonb
language plpgsql stable
as $$
begin
  return jsonb_build_object(
    'remembered_hosts', array(
      select r.prefix[2]
      from kernel.turn t join kernel.context c on c.id = t.context_id, kernel.rules_for(c, true, false) r
      where t.id = approved.turn_id and r.reach = 'host' and r.prefix[1] = 'connect'
    ),
    'reviewed_verbs', array(
      select s -> 'words' from jsonb_array_elements(approved.statements) s
      where approved.reviewer_id is not null and s -> 'words' ->> 0 = 'kj'
    )
  );
end $$;

comment on function kernel.describe_confinement is 'What an approved command may reach from inside its sandbox.';
