create or replace view kj.referrals as
select f.ask_id, f.kind, referrer.name as referred_by, reviewer.name as reviewer, f.reason, f.created_at
from kernel.referral f
join kernel.character referrer on referrer.id = f.referrer_id
join kernel.character reviewer on reviewer.id = f.reviewer_id;

comment on view kj.referrals is 'Each time that an ask was escalated or reclaimed.';
