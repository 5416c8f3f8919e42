create or replace function kernel.previews_of(ask uuid)
returns jsonb
language plpgsql stable security definer set search_path = ''
as $$
begin
  -- The reader behind `kj sql` is no one, and must still be able to read the rest of the ask.
  if not exists (select from kernel.login where role_name = session_user) then
    return '[]';
  end if;
  -- A diff quotes a file that the performer may have no leave to read, and any model can read the ledger.
  return coalesce((
    select a.previews from kernel.ask a join kernel.character me on me.id = kernel.caller()
    where a.id = ask and (
      me.kind = 'human' or me.id = a.reviewer_id
      or exists (select from kernel.referral f where f.ask_id = a.id and f.reviewer_id = me.id)
    )
  ), '[]');
end $$;

comment on function kernel.previews_of is 'What an ask would do to files. Only people and its reviewers are shown it.';

grant execute on function kernel.previews_of to public;
